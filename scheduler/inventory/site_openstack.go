package inventory

import "github.com/berth-portal/berth/models"

type openStackEntry struct {
	Cloud      string `yaml:"cloud"`
	CloudsFile string `yaml:"clouds_file"`
}

func (entry openStackEntry) check(c checker) models.OpenStackSettings {
	return models.OpenStackSettings{
		Cloud:      c.in("cloud").text(entry.Cloud, maxLineLength),
		CloudsFile: c.in("clouds_file").text(entry.CloudsFile, maxDescriptionLength),
	}
}
