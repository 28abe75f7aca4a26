package federation

import (
	"cmp"
	"path/filepath"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

const maxRootDisk = 64 * models.TiB

type openStackEntry struct {
	Cloud         string `yaml:"cloud"`
	CloudsFile    string `yaml:"clouds_file"`
	Network       string `yaml:"network"`
	SecurityGroup string `yaml:"security_group"`
	Disk          string `yaml:"disk"`
	GPUAlias      string `yaml:"gpu_alias"`
	FabricAlias   string `yaml:"fabric_alias"`
}

func (entry openStackEntry) check(c check.Checker) models.OpenStackSettings {
	settings := models.OpenStackSettings{
		Cloud:         c.In("cloud").Text(entry.Cloud, check.MaxLineLength),
		CloudsFile:    c.In("clouds_file").Text(entry.CloudsFile, check.MaxDescriptionLength),
		Network:       c.In("network").Text(entry.Network, check.MaxLineLength),
		SecurityGroup: c.In("security_group").Text(entry.SecurityGroup, check.MaxLineLength),
		Disk:          check.Parse(c.In("disk"), cmp.Or(entry.Disk, "20GiB"), models.ParseBytes),
		GPUAlias:      c.In("gpu_alias").Name(cmp.Or(entry.GPUAlias, "gpu")),
	}
	if !check.Blank(entry.FabricAlias) {
		settings.FabricAlias = c.In("fabric_alias").Name(entry.FabricAlias)
	}
	if settings.Cloud == "" {
		c.In("cloud").Reject(entry.Cloud, "name an entry of clouds.yaml")
	}
	if settings.CloudsFile != "" && !filepath.IsAbs(settings.CloudsFile) {
		c.In("clouds_file").Reject(entry.CloudsFile, "write the whole path, such as /etc/openstack/clouds.yaml")
	}
	if settings.SecurityGroup != "" && settings.Network == "" {
		c.In("security_group").Fail("servers without a network have no security group: add network, or remove this")
	}
	if settings.Disk > maxRootDisk {
		c.In("disk").Reject(entry.Disk, "use at most "+maxRootDisk.String())
	}
	return settings
}
