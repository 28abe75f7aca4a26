package models

import (
	"cmp"
	"maps"
	"slices"
)

// SlurmSettings say how a cluster is reached.
type SlurmSettings struct {
	// Conf is SLURM_CONF for its commands.
	Conf string `json:"conf,omitempty"`
	// CommandPrefix, such as ssh and a host, is given each command as one shell-quoted argument.
	CommandPrefix []string `json:"command_prefix,omitempty"`
	// Partitions are those whose nodes are lent. None means all.
	Partitions []string `json:"partitions,omitempty"`
	// Licences gives Slurm's name for a pool, where that is not the pool's own.
	Licences map[string]string `json:"licences,omitempty"`
	// PollEvery is the time between looks at the cluster. Zero is the default.
	PollEvery Seconds `json:"poll_every,omitempty"`
	// DryRun has Berth show the commands that it would run, and run none.
	DryRun bool `json:"dry_run,omitempty"`
	// CannotReserve has Berth claim nodes instead. ClaimAhead and ClaimWait are zero for the defaults.
	CannotReserve bool    `json:"cannot_reserve,omitempty"`
	ClaimAhead    Seconds `json:"claim_ahead,omitempty"`
	ClaimWait     Seconds `json:"claim_wait,omitempty"`
	// ReserveOnly says that Berth may not submit jobs for members.
	ReserveOnly bool      `json:"reserve_only,omitempty"`
	Jobs        SlurmJobs `json:"jobs,omitzero"`
	// FollowAccounts has memberships follow the cluster's accounts.
	FollowAccounts bool `json:"follow_accounts,omitempty"`
	// Email is the address of each of its users, with {login} in it. Without it, following adds no people and no communities.
	Email string `json:"email,omitempty"`
	// SkipAccounts are not followed.
	SkipAccounts []string `json:"skip_accounts,omitempty"`
	// AddedContracts are those in Jobs.Accounts that following made, and that the federation file does not name.
	AddedContracts []string `json:"added_contracts,omitempty"`
	// ChargeOutsideJobs has contracts pay for what members submit themselves under their accounts.
	ChargeOutsideJobs bool `json:"charge_outside_jobs,omitempty"`
}

// Poll is the time between looks at the cluster.
func (s SlurmSettings) Poll() Seconds { return cmp.Or(s.PollEvery, 10) }

// Lends reports whether a node that is in some partitions is lent to Berth.
func (s SlurmSettings) Lends(partitions []string) bool {
	return slices.ContainsFunc(partitions, func(name string) bool { return s.Partitions == nil || slices.Contains(s.Partitions, name) })
}

// Uses reports whether Berth may submit to a partition: it is lent, or a tier's.
func (s SlurmSettings) Uses(partition string) bool {
	return s.Lends([]string{partition}) || slices.ContainsFunc(slices.Collect(maps.Values(s.Jobs.Tiers)), func(t SlurmTier) bool { return t.Partition == partition })
}

// RulesEvery is the time between readings of the cluster's rules, which seldom change.
func (s SlurmSettings) RulesEvery() Seconds { return 6 * s.Poll() }

// LicenceFor gives Slurm's name for a pool.
func (s SlurmSettings) LicenceFor(pool *Pool) string { return cmp.Or(s.Licences[pool.Name], pool.Name) }
