package libvirt

import (
	"fmt"
	"hash/crc32"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"
)

// With user-mode networking, each guest's SSH server is given one of these ports of its host.
const (
	firstPort, ports = 22000, 1000
	portsTried       = 20
)

// forwardedPort finds the host's port in the monitor's table of connections.
var forwardedPort = regexp.MustCompile(`TCP\[HOST_FORWARD\]\s+\d+\s+\S+\s+(\d+)\s+\S+\s+22\s`)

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

// forward gives the port that leads to the guest's port 22, opening one if need be. libvirt has no setting for
// that, so QEMU's monitor is asked. A host that is reached through a local socket listens on its loopback only.
func (g *guest) forward() (address string, port int) {
	address, listen := g.host.uri.Hostname(), ""
	if transportOf(g.host.uri) == "unix" {
		address, listen = "127.0.0.1", "127.0.0.1"
	}
	table, err := g.monitor("info usernet")
	if err != nil {
		return "", 0
	}
	if match := forwardedPort.FindStringSubmatch(table); match != nil {
		port, _ = strconv.Atoi(match[1])
		return address, port
	}
	// Beginning from its name, a guest tends to keep its port when it migrates.
	for i := range portsTried {
		port = firstPort + (int(crc32.ChecksumIEEE([]byte(g.Name))%ports)+i)%ports
		if refusal, err := g.monitor(fmt.Sprintf("hostfwd_add tcp:%s:%d-:22", listen, port)); err == nil && refusal == "" {
			return address, port
		}
	}
	return "", 0
}

func (g *guest) monitor(command string) (string, error) {
	const humanMonitor = 1
	return g.host.QEMUDomainMonitorCommand(g.Domain, command, humanMonitor)
}
