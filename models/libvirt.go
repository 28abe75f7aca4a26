package models

// LibvirtSettings say how a libvirt site's guests are made.
type LibvirtSettings struct {
	// DomainType is kvm or qemu.
	DomainType string `json:"domain_type,omitempty"`
	// Pool is the storage pool, which has this name on every host.
	Pool string `json:"pool,omitempty"`
	// Network is one of libvirt's, and Bridge one of the host's. With neither, guests have user-mode networking.
	Network string `json:"network,omitempty"`
	Bridge  string `json:"bridge,omitempty"`
	// Outbound lets guests with user-mode networking make connections, and so also reach their host's loopback.
	Outbound bool `json:"outbound,omitempty"`
	// ReadyText is what a guest prints on its console once it can be used. Without one, the usual signs are looked for.
	ReadyText string `json:"ready_text,omitempty"`
	// ShutdownGrace is how long a guest has to obey its power button.
	ShutdownGrace Seconds `json:"shutdown_grace,omitempty"`
	// ShareData says that every host sees the site's datasets, and that its QEMU can share a folder with a guest.
	ShareData bool `json:"share_data,omitempty"`
	// Floor says that the network has a bandwidth of its own, of which libvirt can then keep a share for a guest.
	Floor bool `json:"floor,omitempty"`
	// Discover lists the URIs of hosts that Berth may not know yet.
	Discover []string `json:"discover,omitempty"`
}

// UserMode reports whether each guest is behind QEMU's own private network.
func (s *LibvirtSettings) UserMode() bool { return s.Network == "" && s.Bridge == "" }

// Confined reports whether guests take SSH, and can reach nothing.
func (s *LibvirtSettings) Confined() bool { return s.UserMode() && !s.Outbound }
