package inventory

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/berth-portal/berth/models"
)

const maxDiscoverURIs = 1000

type libvirtEntry struct {
	DomainType    string   `yaml:"domain_type"`
	Pool          string   `yaml:"pool"`
	Network       string   `yaml:"network"`
	Bridge        string   `yaml:"bridge"`
	Outbound      string   `yaml:"outbound"`
	ReadyText     string   `yaml:"ready_text"`
	ShutdownGrace string   `yaml:"shutdown_grace"`
	Discover      []string `yaml:"discover"`
}

func (entry libvirtEntry) check(c checker) models.LibvirtSettings {
	settings := models.LibvirtSettings{
		DomainType:    choice(c.in("domain_type"), cmp.Or(entry.DomainType, "kvm"), "kvm", "qemu"),
		Pool:          c.in("pool").name(cmp.Or(entry.Pool, "default")),
		Outbound:      c.in("outbound").flag(entry.Outbound),
		ReadyText:     c.in("ready_text").text(entry.ReadyText, maxLineLength),
		ShutdownGrace: c.in("shutdown_grace").length(cmp.Or(entry.ShutdownGrace, "10s"), 1, 10*models.Minute),
	}
	if !blank(entry.Network) {
		settings.Network = c.in("network").name(entry.Network)
	}
	if !blank(entry.Bridge) {
		settings.Bridge = c.in("bridge").name(entry.Bridge)
	}
	if settings.Network != "" && settings.Bridge != "" {
		c.in("bridge").fail("guests have one interface: give a network or a bridge, not both")
	}
	if settings.Outbound && !settings.UserMode() {
		c.in("outbound").fail("this is for user-mode networking, and a network or a bridge has rules of its own: remove it")
	}
	if len(entry.Discover) > maxDiscoverURIs {
		c.in("discover").fail("list at most %d addresses", maxDiscoverURIs)
	}
	for i, text := range entry.Discover {
		item := c.in("discover").item(i)
		text = item.text(text, maxDescriptionLength)
		if uri, err := url.Parse(text); err != nil || !strings.HasPrefix(uri.Scheme, "qemu") {
			item.reject(text, "write where libvirt listens, such as qemu+ssh://h3.example.org/system")
		}
		settings.Discover = append(settings.Discover, text)
	}
	return settings
}
