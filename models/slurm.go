package models

// SlurmSettings say how a cluster is reached.
type SlurmSettings struct {
	// Conf is SLURM_CONF for its commands.
	Conf string `json:"conf,omitempty"`
	// CommandPrefix, such as ssh and a host, is given each command as one shell-quoted argument.
	CommandPrefix []string `json:"command_prefix,omitempty"`
	// ReserveOnly says that Berth may not submit jobs for members.
	ReserveOnly bool      `json:"reserve_only,omitempty"`
	Jobs        SlurmJobs `json:"jobs,omitzero"`
}
