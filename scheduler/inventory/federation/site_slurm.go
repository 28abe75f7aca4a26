package federation

import (
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/accounts"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

type slurmEntry struct {
	Conf          string            `yaml:"conf"`
	CommandPrefix check.Arguments   `yaml:"command_prefix"`
	ReserveOnly   string            `yaml:"reserve_only"`
	Partitions    []string          `yaml:"partitions"`
	Licences      map[string]string `yaml:"licences"`
	PollEvery     string            `yaml:"poll_every"`
	DryRun        string            `yaml:"dry_run"`
	CannotReserve string            `yaml:"cannot_reserve"`
	ClaimAhead    string            `yaml:"claim_ahead"`
	ClaimWait     string            `yaml:"claim_wait"`
	slurmJobsEntry

	Email             string   `yaml:"email"`
	FollowAccounts    string   `yaml:"follow_accounts"`
	SkipAccounts      []string `yaml:"skip_accounts"`
	ChargeOutsideJobs string   `yaml:"charge_outside_jobs"`
}

func (entry slurmEntry) check(c check.Checker) models.SlurmSettings {
	for i, argument := range entry.CommandPrefix {
		c.In("command_prefix").Item(i).Storable(argument, check.MaxDescriptionLength)
	}
	for i, name := range entry.Partitions {
		slurmWord(c.In("partitions").Item(i), name)
	}
	for _, pool := range slices.Sorted(maps.Keys(entry.Licences)) {
		slurmWord(c.In("licences").In(pool), entry.Licences[pool])
	}
	if entry.Partitions != nil && len(entry.Partitions) == 0 {
		c.In("partitions").Fail("name at least one partition, or leave this out to lend them all")
	}
	settings := models.SlurmSettings{
		Partitions: entry.Partitions, DryRun: c.In("dry_run").Flag(entry.DryRun),
		Conf: c.In("conf").Text(entry.Conf, check.MaxDescriptionLength), CommandPrefix: entry.CommandPrefix,
		ReserveOnly: c.In("reserve_only").Flag(entry.ReserveOnly),
		Jobs:        entry.checkJobs(c),
	}
	if len(entry.Licences) > 0 {
		settings.Licences = entry.Licences
	}
	if !check.Blank(entry.PollEvery) {
		settings.PollEvery = c.In("poll_every").Length(entry.PollEvery, 1, 5*models.Minute)
	}
	entry.checkClaims(c, &settings)
	entry.checkAccounts(c, &settings)
	return settings
}

func (entry slurmEntry) checkAccounts(c check.Checker, settings *models.SlurmSettings) {
	settings.FollowAccounts = c.In("follow_accounts").Flag(entry.FollowAccounts)
	settings.ChargeOutsideJobs = c.In("charge_outside_jobs").Flag(entry.ChargeOutsideJobs)
	if !check.Blank(entry.Email) {
		settings.Email = check.Parse(c.In("email"), entry.Email, accounts.ParseTemplate)
	}
	for i, account := range entry.SkipAccounts {
		slurmWord(c.In("skip_accounts").Item(i), account)
	}
	settings.SkipAccounts = check.SortedSet(entry.SkipAccounts)
}

func (entry slurmEntry) checkClaims(c check.Checker, settings *models.SlurmSettings) {
	settings.CannotReserve = c.In("cannot_reserve").Flag(entry.CannotReserve)
	if !settings.CannotReserve {
		c.In("claim_ahead").Unused(entry.ClaimAhead, "a site with cannot_reserve")
		c.In("claim_wait").Unused(entry.ClaimWait, "a site with cannot_reserve")
		return
	}
	if settings.ReserveOnly {
		c.In("reserve_only").Fail("a site that cannot reserve needs jobs to claim its nodes; leave out one of the two")
	}
	if !check.Blank(entry.ClaimAhead) {
		settings.ClaimAhead = c.In("claim_ahead").Length(entry.ClaimAhead, 1, models.Day)
	}
	if !check.Blank(entry.ClaimWait) {
		settings.ClaimWait = c.In("claim_wait").Length(entry.ClaimWait, 1, 10*models.Minute)
	}
}

func slurmWord(c check.Checker, name string) {
	if !check.SlurmName.MatchString(name) {
		c.Reject(name, "write Slurm's name for it, of up to 100 letters, digits and . _ - + @")
	}
}
