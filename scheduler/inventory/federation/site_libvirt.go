package federation

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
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
	ShareData     string   `yaml:"share_data"`
	Floor         string   `yaml:"floor"`
	Discover      []string `yaml:"discover"`
}

func (entry libvirtEntry) check(c check.Checker) models.LibvirtSettings {
	settings := models.LibvirtSettings{
		DomainType:    check.Choice(c.In("domain_type"), cmp.Or(entry.DomainType, "kvm"), "kvm", "qemu"),
		Pool:          c.In("pool").Name(cmp.Or(entry.Pool, "default")),
		Outbound:      c.In("outbound").Flag(entry.Outbound),
		ShareData:     c.In("share_data").Flag(entry.ShareData),
		Floor:         c.In("floor").Flag(entry.Floor),
		ReadyText:     c.In("ready_text").Text(entry.ReadyText, check.MaxLineLength),
		ShutdownGrace: c.In("shutdown_grace").Length(cmp.Or(entry.ShutdownGrace, "10s"), 1, 10*models.Minute),
	}
	if !check.Blank(entry.Network) {
		settings.Network = c.In("network").Name(entry.Network)
	}
	if !check.Blank(entry.Bridge) {
		settings.Bridge = c.In("bridge").Name(entry.Bridge)
	}
	if settings.Network != "" && settings.Bridge != "" {
		c.In("bridge").Fail("guests have one interface: give a network or a bridge, not both")
	}
	if settings.Outbound && !settings.UserMode() {
		c.In("outbound").Fail("this is for user-mode networking, and a network or a bridge has rules of its own: remove it")
	}
	if settings.Floor && settings.Network == "" {
		c.In("floor").Fail("libvirt keeps bandwidth for a guest only on one of its own networks: add network, or remove this")
	}
	if len(entry.Discover) > maxDiscoverURIs {
		c.In("discover").Fail("list at most %d addresses", maxDiscoverURIs)
	}
	for i, text := range entry.Discover {
		item := c.In("discover").Item(i)
		text = item.Text(text, check.MaxDescriptionLength)
		if uri, err := url.Parse(text); err != nil || !strings.HasPrefix(uri.Scheme, "qemu") {
			item.Reject(text, "write where libvirt listens, such as qemu+ssh://h3.example.org/system")
		}
		settings.Discover = append(settings.Discover, text)
	}
	return settings
}
