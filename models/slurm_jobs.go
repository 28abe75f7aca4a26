package models

// SlurmJobs say how members' jobs are submitted. They may change while jobs run.
type SlurmJobs struct {
	// Helper is the path of berth-job, where that is all that Berth may run as a member.
	Helper string `json:"helper,omitempty"`
	// Accounts and QOS have the site's, by the name of a contract.
	Accounts map[string]string  `json:"accounts,omitempty"`
	QOS      map[string]string  `json:"qos,omitempty"`
	Tiers    map[Tier]SlurmTier `json:"tiers,omitempty"`
}

// SlurmTier is where a tier's jobs stand in the queue.
type SlurmTier struct {
	Partition string `json:"partition,omitempty"`
	QOS       string `json:"qos,omitempty"`
	Nice      int    `json:"nice,omitempty"`
}
