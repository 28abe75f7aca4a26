package libvirt

import (
	"net/netip"
	"strings"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"
)

func (p place) networkInterface() libvirtxml.DomainInterface {
	source := &libvirtxml.DomainInterfaceSource{}
	switch settings := p.settings(); {
	case settings.Network != "":
		source.Network = &libvirtxml.DomainInterfaceSourceNetwork{Network: settings.Network}
	case settings.Bridge != "":
		source.Bridge = &libvirtxml.DomainInterfaceSourceBridge{Bridge: settings.Bridge}
	default:
		source.User = &libvirtxml.DomainInterfaceSourceUser{}
	}
	// The guest never boots from the network, so it needs no ROM for that.
	card := libvirtxml.DomainInterface{Source: source, Model: &libvirtxml.DomainInterfaceModel{Type: "virtio"}, ROM: &libvirtxml.DomainROM{Enabled: "no"}}
	if p.slot.Bandwidth > 0 && !p.slot.Whole {
		// libvirt counts in kilobytes a second, and gives tc a thousand bytes for each.
		limit := &libvirtxml.DomainInterfaceBandwidthParams{Average: new(int(p.slot.Bandwidth.Rate() / 1000))}
		card.Bandwidth = &libvirtxml.DomainInterfaceBandwidth{Inbound: limit, Outbound: limit}
		if p.settings().Floor {
			// libvirt has a floor only for what comes in.
			card.Bandwidth.Inbound = &libvirtxml.DomainInterfaceBandwidthParams{Average: limit.Average, Floor: limit.Average}
		}
	}
	return card
}

func agentChannel() libvirtxml.DomainChannel {
	return libvirtxml.DomainChannel{
		Source: &libvirtxml.DomainChardevSource{UNIX: &libvirtxml.DomainChardevSourceUNIX{Mode: "bind"}},
		Target: &libvirtxml.DomainChannelTarget{VirtIO: &libvirtxml.DomainChannelTargetVirtIO{Name: "org.qemu.guest_agent.0"}},
	}
}

// sshAddress is empty until it is known.
func (g *guest) sshAddress() (address string, port int) {
	if g.host.site.Settings.Libvirt.UserMode() {
		return g.forward()
	}
	for _, source := range []virt.DomainInterfaceAddressesSource{
		virt.DomainInterfaceAddressesSrcLease, virt.DomainInterfaceAddressesSrcArp, virt.DomainInterfaceAddressesSrcAgent,
	} {
		// A source that fails, such as an agent that the image lacks, knows no address.
		cards, _ := g.host.DomainInterfaceAddresses(g.Domain, uint32(source), 0)
		if address := g.addressAmong(cards); address != "" {
			return address, 0
		}
	}
	return "", 0
}

func (g *guest) addressAmong(cards []virt.DomainInterface) string {
	for _, card := range cards {
		if !g.hasCard(strings.Join(card.Hwaddr, "")) {
			continue
		}
		for _, candidate := range card.Addrs {
			if address, err := netip.ParseAddr(candidate.Addr); err == nil && address.IsGlobalUnicast() && address.Zone() == "" {
				return address.String()
			}
		}
	}
	return ""
}

func (g *guest) hasCard(mac string) bool {
	cards := g.definition.Devices.Interfaces
	return len(cards) > 0 && cards[0].MAC != nil && strings.EqualFold(cards[0].MAC.Address, mac)
}
