//go:build full

package libvirt_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/site/sitetest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	b := sectorBed(t, "h1", "h2")
	subject := sitetest.Subject{
		Open: func() site.Driver { return b.driver }, Work: b.work, Starts: 2, Await: await,
		Running: func(w site.Work) int {
			return count(append(b.hosts[0].Guests(), b.hosts[1].Guests()...), fmt.Sprintf("%s-%d-", w.UID, w.Part))
		},
	}
	sitetest.Run(t, subject)
	sitetest.RunSurveyor(t, subject, b.models())
	b.expectOnlyImages(b.hosts...)
}

func TestAGuestReadsItsSeedIsReachedAndStopsPolitely(t *testing.T) {
	t.Parallel()
	b := newBed(t, libvirttest.Linux(t, models.Raw), "h1")
	const key = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 laptop`
	b.work.Guest = site.Guest{Login: "debian", Keys: []string{key}, UserData: "#!/bin/sh\ncat /seed/vendor-data; echo \"mine: $((6 * 7))\"\n"}
	b.settings().ShutdownGrace = models.Minute
	must.OK(b, b.driver.Start(t.Context(), b.work))
	if seen := b.observe(); !seen.Present || seen.Ready != strings.Contains(seen.Machines[0].Console, "BOOT-OK") {
		t.Fatalf("while it boots: %+v", seen)
	}
	seen := b.until("the script has run", func(o models.Observation) bool { return strings.Contains(o.Machines[0].Console, "mine: 42") })
	m := seen.Machines[0]
	b.expectIn(m.Console, key, `"user":{"name":"debian"}`, "BOOT-OK cpus=1")
	if !seen.Ready || seen.Calm != 0 || m.State != models.Running || m.Host != "h1" || m.BookingID != 7 {
		t.Fatalf("once it has booted: %+v", seen)
	}
	b.expectIn(b.hosts[0].Inside("busybox", "nc", "-w", "30", m.Address, strconv.Itoa(m.Port)), key)

	b.clock.Advance(30 * time.Second)
	if seen := b.observe(); seen.Calm != 5 || seen.Machines[0].Port != m.Port {
		t.Fatalf("half a minute later: %+v", seen)
	}
	last := b.stop().Machines[0]
	b.expectIn(last.Console, "POWER-OFF")
	if last.State != models.Gone {
		t.Fatalf("at the end: %+v", last)
	}
	b.expectOnlyImages(b.hosts...)
}

func TestAGuestThatItsMemberPowersOffStaysOff(t *testing.T) {
	t.Parallel()
	b := newBed(t, libvirttest.Linux(t, models.QCOW2), "h1")
	b.work.Guest.UserData = "#!/bin/sh\npoweroff -f\n"
	b.boot()
	b.untilState(models.Off)
	await(t, "QEMU has ended", func() bool { return b.hosts[0].Virsh("list", "--name") == "" })
	if seen := b.boot(); seen.Machines[0].State != models.Off || seen.Failure != "" || !seen.Present {
		t.Fatalf("%+v", seen)
	}
}

func TestAGuestThatIgnoresItsButtonIsForcedOffAfterTheGrace(t *testing.T) {
	t.Parallel()
	b := sectorBed(t, "h1")
	b.settings().ShutdownGrace = 10
	b.boot()
	for _, wait := range []time.Duration{9 * time.Second, time.Second} {
		if seen, err := b.driver.Stop(t.Context(), b.work); err != nil || !seen.Present || seen.Machines[0].State != models.Stopping {
			t.Fatalf("within the grace: %+v, %v", seen, err)
		}
		b.clock.Advance(wait)
	}
	if seen, err := b.driver.Stop(t.Context(), b.work); err != nil || seen.Present {
		t.Fatalf("after the grace: %+v, %v", seen, err)
	}
	b.expectOnlyImages(b.hosts...)
}

func TestAMachineThatFailsOnItsHostIsBroken(t *testing.T) {
	t.Parallel()
	b := emptyBed(t, libvirttest.Sector(t, models.QCOW2), libvirttest.Start(t, "h1"))
	expectBroken := func(b *bed, why string) {
		t.Helper()
		if err := b.driver.Start(t.Context(), b.work); err == nil {
			t.Fatal("it started")
		}
		b.expectIn(b.untilState(models.Broken).Trouble, why)
	}
	expectBroken(b, "tiny@1 is not on the host")
	must.OK(b, b.stage(0))
	name := b.boot().Machines[0].Name

	b.hosts[0].Virsh("destroy", name)
	must.OK(b, b.driver.Start(t.Context(), b.work))
	b.expectIn(b.untilState(models.Broken).Trouble, "powered off on its host")
	b.hosts[0].Virsh("undefine", name)
	b.expectIn(b.untilState(models.Broken).Trouble, "removed from the host")
	if made := b.survey().Made; len(made) != 1 || made[0].Name != name {
		t.Fatalf("its volumes are surveyed as %+v", made)
	}
	b.stop()

	b.work.Slots[0].GPUs = 1
	expectBroken(b, "GPUs")
	b.work.Slots[0].Host.Settings.GPUAddresses = []string{"0000:fe:1f.7"}
	expectBroken(b, "could not be booted")
	b.expectIn(b.hosts[0].Virsh("dumpxml", name), "<address domain='0x0000' bus='0xfe' slot='0x1f' function='0x7'/>")
	expectBroken(b.another(), "other domains leave 0")
}

func TestASilentHostDoesNotHideTheOthers(t *testing.T) {
	b := sectorBed(t, "h1", "h2")
	b.boot()
	b.driver.Patience = 2 * time.Second
	thaw := b.hosts[0].Freeze()
	seen := b.observe()
	if lost := seen.Machines[0]; seen.Ready || seen.Failure != "" || lost.State != models.Unreachable || seen.Machines[1].State != models.Running {
		t.Fatalf("%+v", seen)
	}
	b.expectIn(seen.Machines[0].Trouble, "h1 cannot be reached: libvirt does not answer")
	if hosts := b.survey().Hosts; hosts[0].Down == "" || hosts[1].Down != "" || len(hosts[1].Digests) != 1 {
		t.Fatalf("%+v", hosts)
	}
	if last, err := b.driver.Stop(t.Context(), b.work); err == nil || !last.Present {
		t.Fatalf("%+v, %v", last, err)
	}
	b.expectOnlyImages(b.hosts[1])
	thaw()
	b.stop()
	b.expectOnlyImages(b.hosts[0])
}

func TestSharedGuestsKeepOffDedicatedCores(t *testing.T) {
	t.Parallel()
	shared := sectorBed(t, "h1")
	dedicated, later := shared.another(), shared.another()
	dedicated.work.Slots[0].Pins = []int{0}
	allowed := func(name string) string {
		pid, err := os.ReadFile(filepath.Join(filepath.Dir(shared.hosts[0].Socket), "qemu", name+".pid"))
		must.OK(shared, err)
		status, err := os.ReadFile("/proc/" + string(pid) + "/status")
		must.OK(shared, err)
		_, list, _ := strings.Cut(string(status), "Cpus_allowed_list:")
		return strings.Fields(list)[0]
	}
	first := shared.boot().Machines[0].Name
	all := allowed(first)
	pinned := dedicated.boot().Machines[0].Name
	second := later.boot().Machines[0].Name
	if allowed(pinned) != "0" || !strings.HasPrefix(allowed(first), "1") || allowed(second) != allowed(first) {
		t.Fatalf("the dedicated guest runs on %s, and the shared ones on %s and %s", allowed(pinned), allowed(first), allowed(second))
	}
	shared.expectIn(shared.hosts[0].Virsh("dumpxml", pinned), "<vcpupin vcpu='0' cpuset='0'/>", "<memory mode='strict' nodeset='0'/>")
	shared.expectIn(shared.hosts[0].Virsh("dumpxml", first), "<vcpupin vcpu='0' cpuset='1")
	dedicated.stop()
	if allowed(first) != all || allowed(second) != all {
		t.Fatalf("afterwards the shared ones run on %s and %s, not %s", allowed(first), allowed(second), all)
	}
}

func TestAGuestOnABridgeIsReachedDirectly(t *testing.T) {
	t.Parallel()
	b := newBed(t, libvirttest.Linux(t, models.QCOW2), "h1")
	h := b.hosts[0]
	h.Inside("sh", "-ec", "ip link add br0 type bridge; ip address add 10.0.2.1/24 dev br0; ip link set br0 up")
	b.settings().Bridge = "br0"
	m := b.boot().Machines[0]
	// The guest can say that it has booted a moment before it listens.
	b.expectIn(h.Inside("sh", "-c", "for _ in $(seq 50); do busybox nc -w 30 10.0.2.15 22 && exit; sleep 0.2; done; exit 1"), m.Name)
	// Whether libvirt can read the ARP table depends on its version and the kernel's.
	m = b.observe().Machines[0]
	if m.Port != 0 || m.Address != "" && m.Address != "10.0.2.15" {
		t.Fatalf("%+v", m)
	}
}
