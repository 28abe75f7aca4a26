package models

// LibvirtSettings say how a libvirt site's guests are made.
type LibvirtSettings struct {
	// DomainType is kvm or qemu.
	DomainType string `json:"domain_type,omitempty"`
	// Pool is the storage pool, which has this name on every host.
	Pool string `json:"pool,omitempty"`
}
