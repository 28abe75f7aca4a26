//go:build full

package libvirt_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
)

// probing takes its gateway from the seed, as cloud-init would, and then calls a service on its host's loopback.
const probing = `#!/bin/sh
ip route add default via "$(sed -n 's/.*gateway: \([0-9.]*\).*/\1/p' /seed/network-config)"
echo "heard: <$(nc -w 3 10.0.2.2 7000 </dev/null)>"
`

func TestAGuestWithNoNetworkKeysTakesSSHButCannotReachItsHost(t *testing.T) {
	t.Parallel()
	b := newBed(t, libvirttest.Linux(t, models.QCOW2), "h1")
	h := b.hosts[0]
	h.Inside("sh", "-ec", "ip address add 192.0.2.7/32 dev lo; timeout 120 busybox nc -ll -p 7000 -e echo private </dev/null >/dev/null 2>&1 &")
	b.work.Guest.UserData = probing
	probe := func(b *bed) models.Machine {
		b.boot()
		return b.until("it has called", func(o models.Observation) bool { return strings.Contains(o.Machines[0].Console, "heard: <") }).Machines[0]
	}
	m := probe(b)
	b.expectIn(m.Console, "heard: <>")
	t.Log("a client that is not on the host's loopback is answered")
	call := "import socket, sys; print(socket.create_connection((sys.argv[1], sys.argv[2]), 30, ('192.0.2.7', 0)).recv(4096))"
	b.expectIn(h.Inside("python3", "-c", call, m.Address, strconv.Itoa(m.Port)), m.Name)

	open := b.another()
	open.settings().Outbound = true
	b.expectIn(probe(open).Console, "heard: <private>")
}

// Emulation cannot run so many, but libvirt checks the definition all the same.
func TestLibvirtAcceptsAGuestOfOver255Cores(t *testing.T) {
	t.Parallel()
	b := sectorBed(t, "h1")
	b.work.Slots[0].Cores = 256
	err := b.driver.Start(t.Context(), b.work)
	if len(b.hosts[0].Guests()) != 1 {
		t.Fatalf("it was not defined: %v", err)
	}
	b.expectIn(b.hosts[0].Virsh("dumpxml", b.hosts[0].Guests()[0]), "<ioapic driver='qemu'/>", "intremap='on' caching_mode='on' eim='on'")
}
