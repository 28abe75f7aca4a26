package models

// OpenStackSettings say how an OpenStack site is reached, and how its servers are made.
type OpenStackSettings struct {
	// Cloud names an entry in the clouds.yaml at CloudsFile, or in the usual places if that is empty.
	Cloud      string `json:"cloud,omitempty"`
	CloudsFile string `json:"clouds_file,omitempty"`
	// Network is a name or an ID. Without one, servers have no network.
	Network       string `json:"network,omitempty"`
	SecurityGroup string `json:"security_group,omitempty"`
	// Disk is the least size of a server's root disk.
	Disk Bytes `json:"disk,omitempty"`
	// GPUAlias is what nova.conf calls the GPUs that can be passed through.
	GPUAlias string `json:"gpu_alias,omitempty"`
	// FabricAlias is what it calls the hosts' fabric cards. Without one, no server is promised a fabric.
	FabricAlias string `json:"fabric_alias,omitempty"`
}
