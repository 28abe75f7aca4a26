package models

// OpenStackSettings say how an OpenStack site is reached.
type OpenStackSettings struct {
	// Cloud names an entry in the clouds.yaml at CloudsFile.
	Cloud      string `json:"cloud,omitempty"`
	CloudsFile string `json:"clouds_file,omitempty"`
}
