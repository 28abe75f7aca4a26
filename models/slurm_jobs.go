package models

import "cmp"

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

// AccountOf gives the account of a contract's jobs, or "" for the member's own.
func (j SlurmJobs) AccountOf(c *Contract) string { return namedFor(j.Accounts, c) }

// QOSOf gives the QOS that a contract has in place of its tier's, or "".
func (j SlurmJobs) QOSOf(c *Contract) string { return namedFor(j.QOS, c) }

// namedFor lets a renewal that has no entry keep that of the contract before it.
func namedFor(byContract map[string]string, c *Contract) string {
	named := byContract[c.Name]
	for _, earlier := range c.EarlierNames {
		named = cmp.Or(named, byContract[earlier])
	}
	return named
}
