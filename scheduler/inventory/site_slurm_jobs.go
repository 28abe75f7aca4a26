package inventory

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/berth-portal/berth/models"
)

// maxNice is the most that sbatch takes.
const maxNice = 2147483645

type slurmJobsEntry struct {
	Helper   string            `yaml:"helper"`
	Accounts map[string]string `yaml:"accounts"`
	Tiers    map[string]struct {
		Partition string `yaml:"partition"`
		QOS       string `yaml:"qos"`
		Nice      string `yaml:"nice"`
	} `yaml:"tiers"`
}

func (entry slurmJobsEntry) checkJobs(c checker) models.SlurmJobs {
	jobs := models.SlurmJobs{Helper: c.in("helper").text(entry.Helper, maxDescriptionLength)}
	if jobs.Helper != "" && !path.IsAbs(jobs.Helper) {
		c.in("helper").reject(entry.Helper, "write its whole path, such as /usr/local/libexec/berth-job")
	}
	if len(entry.Accounts) > 0 {
		jobs.Accounts = map[string]string{}
	}
	for _, contract := range slices.Sorted(maps.Keys(entry.Accounts)) {
		c := c.in("accounts").in(contract)
		jobs.Accounts[c.name(contract)] = c.name(entry.Accounts[contract])
	}
	if len(entry.Tiers) > 0 {
		jobs.Tiers = map[models.Tier]models.SlurmTier{}
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Tiers)) {
		c, given := c.in("tiers").in(name), entry.Tiers[name]
		if !slices.Contains([]models.Tier{models.Bronze, models.Silver, models.Gold}, models.Tier(name)) {
			c.reject(name, "write bronze, silver or gold")
		}
		jobs.Tiers[models.Tier(name)] = models.SlurmTier{
			Partition: c.in("partition").nameOrNone(given.Partition), QOS: c.in("qos").nameOrNone(given.QOS),
			Nice: c.in("nice").number(cmp.Or(given.Nice, "0"), 0, maxNice),
		}
	}
	return jobs
}

func (c checker) nameOrNone(text string) string {
	if blank(text) {
		return ""
	}
	return c.name(text)
}
