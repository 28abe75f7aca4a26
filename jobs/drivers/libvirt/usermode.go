package libvirt

import (
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"

	"libvirt.org/go/libvirtxml"
)

// With user-mode networking, each guest's SSH server is given one of these ports of its host.
const (
	firstPort, ports = 22000, 1000
	portsTried       = 20
)

// confinedMAC is that of every confined guest, each of which is alone on its network.
const confinedMAC = "52:54:00:12:34:56"

// confinedNetwork is for cloud-init. SLIRP's DHCP gives a confined guest no gateway, without which it could not answer a remote ssh.
const confinedNetwork = `version: 1
config:
  - type: physical
    name: eth0
    mac_address: "` + confinedMAC + `"
    subnets: [{type: static, address: 10.0.2.15/24, gateway: 10.0.2.2}]
`

var errOnlyPasst = errors.New("the host's QEMU has no SLIRP, and libvirt cannot keep passt from giving guests the host's loopback; " +
	"set libvirt.network or libvirt.bridge, or allow that with libvirt.outbound: true")

// forwardedPort finds the host's port in the monitor's table of connections.
var forwardedPort = regexp.MustCompile(`TCP\[HOST_FORWARD\]\s+\d+\s+\S+\s+(\d+)\s+\S+\s+22\s`)

// onlyPasst reports whether user-mode networking on the host is passt, since its QEMU was built without SLIRP.
func (h *host) onlyPasst() (bool, error) {
	var capabilities libvirtxml.DomainCaps
	err := decode(&capabilities)(h.ConnectGetDomainCapabilities(nil, nil, nil, nil, 0))
	return lacksSLIRP(capabilities), err
}

// lacksSLIRP goes by the back ends that libvirt lists from 10.6 on, among which SLIRP is "default".
func lacksSLIRP(capabilities libvirtxml.DomainCaps) bool {
	if capabilities.Devices == nil || capabilities.Devices.Interface == nil {
		return false
	}
	return slices.ContainsFunc(capabilities.Devices.Interface.Enums, func(enum libvirtxml.DomainCapsEnum) bool {
		return enum.Name == "backendType" && !slices.Contains(enum.Values, "default")
	})
}

// setUserMode completes the network of a new domain at a site that names none.
func (p place) setUserMode(domain *libvirtxml.Domain, s hostDetails) error {
	switch confined := p.settings().Confined(); {
	case confined && s.onlyPasst:
		return errOnlyPasst
	case confined:
		// libvirt has no setting for SLIRP's restrict, so QEMU is told of the card directly, in a slot that libvirt leaves free.
		domain.Devices.Interfaces = nil
		domain.QEMUCommandline = &libvirtxml.DomainQEMUCommandline{Args: []libvirtxml.DomainQEMUCommandlineArg{
			{Value: "-netdev"}, {Value: "user,id=confined,restrict=on,ipv6=off"},
			{Value: "-device"}, {Value: "virtio-net-pci,netdev=confined,mac=" + confinedMAC + ",bus=pcie.0,addr=0x10,romfile="},
		}}
	case s.onlyPasst:
		domain.Devices.Interfaces[0].Backend = &libvirtxml.DomainInterfaceBackend{Type: "passt"}
	}
	return nil
}

// forwardThroughPasst gives a guest that has passt a port that no neighbour has. It cannot be added once the guest runs.
func (p place) forwardThroughPasst(domain *libvirtxml.Domain, s hostDetails) error {
	card := passtCard(domain)
	if card == nil {
		return nil
	}
	for _, port := range portsFor(p.name) {
		if slices.ContainsFunc(s.neighbours, func(g *guest) bool { return passtPort(&g.definition) == port }) {
			continue
		}
		card.PortForward = []libvirtxml.DomainInterfaceSourcePortForward{{
			Proto: "tcp", Address: s.listen, Ranges: []libvirtxml.DomainInterfaceSourcePortForwardRange{{Start: uint(port), To: 22}},
		}}
		return nil
	}
	return errors.New("the host has no port left for the guest's SSH server")
}

func passtCard(domain *libvirtxml.Domain) *libvirtxml.DomainInterface {
	if domain.Devices == nil || len(domain.Devices.Interfaces) == 0 {
		return nil
	}
	if card := &domain.Devices.Interfaces[0]; card.Backend != nil && card.Backend.Type == "passt" {
		return card
	}
	return nil
}

// passtPort is zero for a guest to which passt forwards none.
func passtPort(domain *libvirtxml.Domain) int {
	card := passtCard(domain)
	if card == nil || len(card.PortForward) == 0 || len(card.PortForward[0].Ranges) == 0 {
		return 0
	}
	return int(card.PortForward[0].Ranges[0].Start)
}

// portsFor begins from a guest's name, so that it tends to keep its port when it migrates.
func portsFor(name string) (candidates []int) {
	first := int(crc32.ChecksumIEEE([]byte(name)) % ports)
	for i := range portsTried {
		candidates = append(candidates, firstPort+(first+i)%ports)
	}
	return candidates
}

// forwarding gives the address at which forwarded ports are reached, and the one that they listen on, which is empty for all.
// A host that is reached through a local socket listens on its loopback only.
func (h *host) forwarding() (address, listen string) {
	if transportOf(h.uri) == "unix" {
		return "127.0.0.1", "127.0.0.1"
	}
	return h.uri.Hostname(), ""
}

// forward gives the port that leads to the guest's port 22. With SLIRP it opens one if need be:
// libvirt has no setting for that, so QEMU's monitor is asked.
func (g *guest) forward() (address string, port int) {
	address, listen := g.host.forwarding()
	if port := passtPort(&g.definition); port != 0 {
		return address, port
	}
	table, err := g.monitor("info usernet")
	if err != nil {
		return "", 0
	}
	if match := forwardedPort.FindStringSubmatch(table); match != nil {
		port, _ = strconv.Atoi(match[1])
		return address, port
	}
	for _, port := range portsFor(g.Name) {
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
