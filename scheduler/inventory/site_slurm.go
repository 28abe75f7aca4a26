package inventory

import (
	"maps"
	"regexp"
	"slices"

	"github.com/berth-portal/berth/models"
)

var partitionOrLicence = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,99}$`)

type slurmEntry struct {
	Conf          string            `yaml:"conf"`
	CommandPrefix arguments         `yaml:"command_prefix"`
	ReserveOnly   string            `yaml:"reserve_only"`
	Partitions    []string          `yaml:"partitions"`
	Licences      map[string]string `yaml:"licences"`
	PollEvery     string            `yaml:"poll_every"`
	DryRun        string            `yaml:"dry_run"`
	CannotReserve string            `yaml:"cannot_reserve"`
	ClaimAhead    string            `yaml:"claim_ahead"`
	ClaimWait     string            `yaml:"claim_wait"`
	slurmJobsEntry
}

func (entry slurmEntry) check(c checker) models.SlurmSettings {
	for i, argument := range entry.CommandPrefix {
		c.in("command_prefix").item(i).storable(argument, maxDescriptionLength)
	}
	for i, name := range entry.Partitions {
		c.in("partitions").item(i).slurmWord(name)
	}
	for _, pool := range slices.Sorted(maps.Keys(entry.Licences)) {
		c.in("licences").in(pool).slurmWord(entry.Licences[pool])
	}
	if entry.Partitions != nil && len(entry.Partitions) == 0 {
		c.in("partitions").fail("name at least one partition, or leave this out to lend them all")
	}
	settings := models.SlurmSettings{
		Partitions: entry.Partitions, DryRun: c.in("dry_run").flag(entry.DryRun),
		Conf: c.in("conf").text(entry.Conf, maxDescriptionLength), CommandPrefix: entry.CommandPrefix,
		ReserveOnly: c.in("reserve_only").flag(entry.ReserveOnly),
		Jobs:        entry.checkJobs(c),
	}
	if len(entry.Licences) > 0 {
		settings.Licences = entry.Licences
	}
	if !blank(entry.PollEvery) {
		settings.PollEvery = c.in("poll_every").length(entry.PollEvery, 1, 5*models.Minute)
	}
	entry.checkClaims(c, &settings)
	return settings
}

func (entry slurmEntry) checkClaims(c checker, settings *models.SlurmSettings) {
	if settings.CannotReserve = c.in("cannot_reserve").flag(entry.CannotReserve); !settings.CannotReserve {
		c.in("claim_ahead").unused(entry.ClaimAhead, "a site with cannot_reserve")
		c.in("claim_wait").unused(entry.ClaimWait, "a site with cannot_reserve")
		return
	}
	if settings.ReserveOnly {
		c.in("reserve_only").fail("a site that cannot reserve needs jobs to claim its nodes; leave out one of the two")
	}
	if !blank(entry.ClaimAhead) {
		settings.ClaimAhead = c.in("claim_ahead").length(entry.ClaimAhead, 1, models.Day)
	}
	if !blank(entry.ClaimWait) {
		settings.ClaimWait = c.in("claim_wait").length(entry.ClaimWait, 1, 10*models.Minute)
	}
}

func (c checker) slurmWord(name string) {
	if !partitionOrLicence.MatchString(name) {
		c.reject(name, "write Slurm's name for it, of up to 100 letters, digits and . _ - @")
	}
}
