package federation

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// maxNice is the most that sbatch takes.
const maxNice = 2147483645

const usualHelper = "/usr/local/libexec/berth-job"

type slurmJobsEntry struct {
	Helper   string               `yaml:"helper"`
	Accounts map[string]string    `yaml:"accounts"`
	QOS      map[string]string    `yaml:"qos"`
	Tiers    map[string]tierEntry `yaml:"tiers"`
}

type tierEntry struct {
	Partition string `yaml:"partition"`
	QOS       string `yaml:"qos"`
	Nice      string `yaml:"nice"`
}

func (entry slurmJobsEntry) checkJobs(c check.Checker) models.SlurmJobs {
	jobs := models.SlurmJobs{Helper: checkPath(c.In("helper"), entry.Helper, usualHelper)}
	jobs.Accounts, jobs.QOS = namesByContract(c.In("accounts"), entry.Accounts), namesByContract(c.In("qos"), entry.QOS)
	if len(entry.Tiers) > 0 {
		jobs.Tiers = map[models.Tier]models.SlurmTier{}
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Tiers)) {
		c, given := c.In("tiers").In(name), entry.Tiers[name]
		if !slices.Contains([]models.Tier{models.Bronze, models.Silver, models.Gold}, models.Tier(name)) {
			c.Reject(name, "write bronze, silver or gold")
		}
		jobs.Tiers[models.Tier(name)] = models.SlurmTier{
			Partition: nameOrNone(c.In("partition"), given.Partition), QOS: nameOrNone(c.In("qos"), given.QOS),
			Nice: c.In("nice").Number(cmp.Or(given.Nice, "0"), 0, maxNice),
		}
	}
	return jobs
}

// checkPath reads one at the cluster, which may be left out.
func checkPath(c check.Checker, typed, example string) string {
	text := c.Text(typed, check.MaxDescriptionLength)
	if text != "" && !path.IsAbs(text) {
		c.Reject(typed, "write its whole path, such as "+example)
	}
	return text
}

func namesByContract(c check.Checker, given map[string]string) (names map[string]string) {
	if len(given) > 0 {
		names = map[string]string{}
	}
	for _, contract := range slices.Sorted(maps.Keys(given)) {
		c, name := c.In(contract), strings.TrimSpace(given[contract])
		slurmWord(c, name)
		names[c.Name(contract)] = name
	}
	return names
}

func nameOrNone(c check.Checker, text string) string {
	if check.Blank(text) {
		return ""
	}
	return c.Name(text)
}
