package inventory

import "github.com/berth-portal/berth/models"

type slurmEntry struct {
	Conf           string    `yaml:"conf"`
	CommandPrefix  arguments `yaml:"command_prefix"`
	ReserveOnly    string    `yaml:"reserve_only"`
	slurmJobsEntry `yaml:",inline"`
}

func (entry slurmEntry) check(c checker) models.SlurmSettings {
	for i, argument := range entry.CommandPrefix {
		c.in("command_prefix").item(i).storable(argument, maxDescriptionLength)
	}
	return models.SlurmSettings{
		Conf: c.in("conf").text(entry.Conf, maxDescriptionLength), CommandPrefix: entry.CommandPrefix,
		ReserveOnly: c.in("reserve_only").flag(entry.ReserveOnly),
		Jobs:        entry.checkJobs(c),
	}
}
