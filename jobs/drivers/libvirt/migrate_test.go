//go:build full

package libvirt_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// bootOne leaves the second host free, and gives the guest's name.
func (b *bed) bootOne() string {
	b.Helper()
	b.work.Slots = b.work.Slots[:1]
	return b.boot().Machines[0].Name
}

func (b *bed) move(from, to int) {
	b.Helper()
	b.work.Slots[0].From, b.work.Slots[0].Host = new(b.hosts[from].Model()), b.hosts[to].Model()
	must.OK(b, b.driver.Start(b.Context(), b.work))
}

func (b *bed) settleOn(host int) {
	b.Helper()
	b.work.Slots[0].From, b.work.Slots[0].Host = nil, b.hosts[host].Model()
	if m := b.boot().Machines[0]; m.Trouble != "" || m.Host != b.hosts[host].Name || m.State != models.Running {
		b.Fatalf("%+v", m)
	}
}

func (b *bed) untilOn(host string) models.Machine {
	b.Helper()
	return b.until("it is on "+host, func(o models.Observation) bool {
		if m := o.Machines[0]; m.Trouble != "" || !o.Ready {
			b.Fatalf("on the way: %+v", o)
		}
		return o.Machines[0].Host == host
	}).Machines[0]
}

// crawl slows a migration, so that that of a Linux guest outlasts the call that begins it.
func (b *bed) crawl(name string) { b.hosts[0].Virsh("migrate-setspeed", name, "1") }

func TestAGuestGoesOnAfterItHasMigrated(t *testing.T) {
	t.Parallel()
	b := newBed(t, libvirttest.Linux(t, models.Raw), "h1", "h2")
	b.work.Guest.UserData = "#!/bin/sh\necho kept | dd of=/dev/vda bs=512 seek=40000 conv=sync,fsync\n" +
		"while sleep 1; do echo \"disk: $(dd if=/dev/vda bs=512 skip=40000 count=1 iflag=direct 2>/dev/null | head -1)\"; done\n"
	name := b.bootOne()
	b.until("it has written", func(o models.Observation) bool { return strings.Contains(o.Machines[0].Console, "disk: kept") })
	b.crawl(name)
	b.move(0, 1)
	b.move(0, 1)
	if seen := b.observe(); seen.Machines[0].State != models.Migrating || seen.Machines[0].Host != "h1" || !seen.Ready || seen.Calm != 0 {
		t.Fatalf("after the call that began it: %+v", seen)
	}
	b.hosts[0].Virsh("migrate-setspeed", name, "10000")
	arrived := b.untilOn("h2")
	b.expectOnlyImages(b.hosts[0])
	b.move(0, 1)
	b.settleOn(1)
	m := b.until("it goes on", func(o models.Observation) bool {
		return strings.Count(o.Machines[0].Console, "disk: kept") > strings.Count(arrived.Console, "disk: kept")+1
	}).Machines[0]
	if strings.Count(m.Console, "BOOT-OK") != 1 {
		t.Fatalf("it should have booted once:\n%s", m.Console)
	}
	b.expectIn(b.hosts[1].Inside("busybox", "nc", "-w", "30", m.Address, strconv.Itoa(m.Port)), name)
	b.stop()
	b.expectOnlyImages(b.hosts...)
}

func TestAFailedMigrationLeavesTheGuestWhereItWas(t *testing.T) {
	t.Parallel()
	b := newBed(t, libvirttest.Linux(t, models.QCOW2), "h1", "h2")
	name := b.bootOne()
	expectFailure := func(why string) {
		t.Helper()
		seen := b.until("it has failed", func(o models.Observation) bool { return o.Machines[0].Trouble != "" })
		if m := seen.Machines[0]; m.Host != "h1" || m.State != models.Running || !seen.Ready {
			t.Fatalf("%+v", seen)
		}
		b.expectIn(seen.Machines[0].Trouble, "could not be migrated to h2", why)
		b.settleOn(0)
	}
	must.OK(b, b.driver.Unstage(t.Context(), b.copy(1), false))
	b.move(0, 1)
	expectFailure("is not on the host")

	must.OK(b, b.stage(1))
	b.crawl(name)
	b.move(0, 1)
	b.hosts[0].Virsh("domjobabort", name)
	expectFailure("broken off")
	b.expectOnlyImages(b.hosts[1])

	b.hosts[0].Virsh("migrate-setspeed", name, "10000")
	b.move(0, 1)
	b.untilOn("h2")
	b.move(1, 0)
	b.expectIn(b.untilOn("h1").Console, "BOOT-OK")

	b.hosts[1].Stop()
	b.move(0, 1)
	expectFailure("h2 cannot be reached")
}

func TestStoppingDuringAMigrationClearsBothHosts(t *testing.T) {
	t.Parallel()
	b := newBed(t, libvirttest.Linux(t, models.QCOW2), "h1", "h2")
	b.crawl(b.bootOne())
	b.move(0, 1)
	b.untilState(models.Migrating)
	b.stop()
	b.expectOnlyImages(b.hosts...)
}
