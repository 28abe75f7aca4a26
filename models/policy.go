package models

import "slices"

// Lending is what a site's administrator lets Berth have. What is zero is not capped.
type Lending struct {
	// Communities are the names of those that may book there. None means all.
	Communities []string `json:"communities,omitempty"`
	// MaxHosts is how many hosts bookings may be on at once.
	MaxHosts  int     `json:"max_hosts,omitempty"`
	MaxLength Seconds `json:"max_length,omitempty"`
	// Notice is the least time from making a booking until it holds anything there.
	Notice Seconds `json:"notice,omitempty"`
}

// SessionSettings say how applications run at a site.
type SessionSettings struct {
	// Applications are the names of those that it has. Nil means all.
	Applications []string `json:"applications,omitzero"`
	// SetUp is shell lines that run before every application.
	SetUp string `json:"setup,omitempty"`
	// PrivateNetwork allows applications that cannot check who connects.
	PrivateNetwork bool `json:"private_network,omitempty"`
	// LoginHost is where members log in, and through which they can tunnel.
	LoginHost string `json:"login_host,omitempty"`
	// ProxyCommand connects its input and output to {host} and {port}, where the portal cannot reach the hosts itself.
	ProxyCommand []string `json:"proxy_command,omitempty"`
	// LoginClaim names the claim that the site trusts to give a person's login.
	LoginClaim string `json:"login_claim,omitempty"`
	// Reaches names the sites whose hosts and this one's can connect to each other.
	Reaches []string `json:"reaches,omitempty"`
}

// Reaches reports whether a session may span two sites. Either may declare it.
func (s *Site) Reaches(other *Site) bool {
	return s.ID == other.ID || slices.Contains(s.Settings.Sessions.Reaches, other.Name) || slices.Contains(other.Settings.Sessions.Reaches, s.Name)
}

// Runs reports whether an application, or a member's script if that has no name, runs on a booking's part at the site.
func (s *Site) Runs(application string) bool {
	has := s.Settings.Sessions.Applications
	switch {
	case !s.Driver.RunsApplications() || s.Settings.Slurm.ReserveOnly:
		return false
	case application == "":
		return s.Driver.RunsMembersCode()
	case has == nil:
		return s.Driver.RunsMembersCode() || !TakesMembersCode(application)
	}
	return slices.Contains(has, application)
}

// TakesMembersCode reports whether an application is a built-in one, all of which run whatever a member sends them.
// Where every session has the same account, the federation file must ask for those by name.
func TakesMembersCode(application string) bool {
	return slices.Contains([]string{"dask", "jupyter", "jupyter-dask", "mpi", "proof", "proof-lite"}, application)
}

// IsolatesGuests reports whether nothing can connect to the site's machines but SSH, so that they cannot work together.
func (s *Site) IsolatesGuests() bool {
	return s.Driver == DriverLibvirt && s.Settings.Libvirt.UserMode()
}

// HeadroomSettings keep some hosts for sessions no longer than MaxLength.
type HeadroomSettings struct {
	// Hosts are names, in order.
	Hosts     []string `json:"hosts,omitempty"`
	MaxLength Seconds  `json:"max_length,omitempty"`
}

// IdleSettings release what nobody has used for After, with a Warning that long before. Zero never does.
type IdleSettings struct {
	After   Seconds `json:"after,omitempty"`
	Warning Seconds `json:"warning,omitempty"`
}
