package inventory

import (
	"cmp"
	"path/filepath"

	"github.com/berth-portal/berth/models"
)

const maxRootDisk = 64 * models.TiB

type openStackEntry struct {
	Cloud         string `yaml:"cloud"`
	CloudsFile    string `yaml:"clouds_file"`
	Network       string `yaml:"network"`
	SecurityGroup string `yaml:"security_group"`
	Disk          string `yaml:"disk"`
	GPUAlias      string `yaml:"gpu_alias"`
}

func (entry openStackEntry) check(c checker) models.OpenStackSettings {
	settings := models.OpenStackSettings{
		Cloud:         c.in("cloud").text(entry.Cloud, maxLineLength),
		CloudsFile:    c.in("clouds_file").text(entry.CloudsFile, maxDescriptionLength),
		Network:       c.in("network").text(entry.Network, maxLineLength),
		SecurityGroup: c.in("security_group").text(entry.SecurityGroup, maxLineLength),
		Disk:          parsed(c.in("disk"), cmp.Or(entry.Disk, "20GiB"), models.ParseBytes),
		GPUAlias:      c.in("gpu_alias").name(cmp.Or(entry.GPUAlias, "gpu")),
	}
	if settings.Cloud == "" {
		c.in("cloud").reject(entry.Cloud, "name an entry of clouds.yaml")
	}
	if settings.CloudsFile != "" && !filepath.IsAbs(settings.CloudsFile) {
		c.in("clouds_file").reject(entry.CloudsFile, "write the whole path, such as /etc/openstack/clouds.yaml")
	}
	if settings.SecurityGroup != "" && settings.Network == "" {
		c.in("security_group").fail("servers without a network have no security group: add network, or remove this")
	}
	if settings.Disk > maxRootDisk {
		c.in("disk").reject(entry.Disk, "use at most "+maxRootDisk.String())
	}
	return settings
}
