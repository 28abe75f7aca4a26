package inventory

import (
	"cmp"

	"github.com/berth-portal/berth/models"
)

type libvirtEntry struct {
	DomainType string `yaml:"domain_type"`
	Pool       string `yaml:"pool"`
}

func (entry libvirtEntry) check(c checker) models.LibvirtSettings {
	return models.LibvirtSettings{
		DomainType: choice(c.in("domain_type"), cmp.Or(entry.DomainType, "kvm"), "kvm", "qemu"),
		Pool:       c.in("pool").name(cmp.Or(entry.Pool, "default")),
	}
}
