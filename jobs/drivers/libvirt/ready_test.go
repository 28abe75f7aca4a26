//go:build full

package libvirt_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/internal/cloudinit"
	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

func TestAGuestIsReadyByItsSignOrElseAfterTheBootTime(t *testing.T) {
	t.Parallel()
	b := newBed(t, libvirttest.Linux(t, models.QCOW2), "h1")
	b.settings().ReadyText, b.work.Site.BootTime = "", models.Minute
	speaking := b.another()
	speaking.work.Guest.UserData = "#!/bin/sh\necho 'guest login: '"
	if m := speaking.boot().Machines[0]; m.AssumedUp || !strings.Contains(m.Console, "login: ") {
		t.Errorf("%+v", m)
	}

	must.OK(t, b.driver.Start(t.Context(), b.work))
	b.clock.Advance(59 * time.Second)
	if seen := b.observe(); seen.Ready || seen.Machines[0].State != models.Booting {
		t.Errorf("%+v", seen)
	}
	b.clock.Advance(time.Second)
	for range 2 {
		if seen := b.observe(); !seen.Ready || !seen.Machines[0].AssumedUp {
			t.Errorf("%+v", seen)
		}
	}

	must.OK(t, speaking.driver.Warn(t.Context(), speaking.work))
	b.expectIn(speaking.untilState(models.Off).Console, "POWER-OFF")
}

func TestASilentGuestIsReadyByTheStartThatWasOffered(t *testing.T) {
	t.Parallel()
	b := sectorBed(t, "h1")
	b.settings().ReadyText, b.work.Site.BootTime, b.work.Site.LearnedBoot = "", models.Minute, 12
	b.work.Start = models.TimeOf(b.clock.Now()).Add(b.work.Site.Boot())
	b.clock.Advance(2 * time.Second)
	must.OK(t, b.driver.Start(t.Context(), b.work))
	b.clock.Advance(9 * time.Second)
	if seen := b.observe(); seen.Ready {
		t.Errorf("before the start: %+v", seen)
	}
	b.clock.Advance(time.Second)
	if seen := b.observe(); !seen.Ready || !seen.Machines[0].AssumedUp {
		t.Errorf("at the start: %+v", seen)
	}
}

func TestAGuestThatCannotMountItsDatasetIsBroken(t *testing.T) {
	t.Parallel()
	b := newBed(t, libvirttest.Linux(t, models.QCOW2), "h1")
	b.settings().ReadyText, b.work.Site.BootTime = "", models.Minute
	// The image has no 9p, and no cloud-init, so it is given the boot hook as a plain script.
	mounts := []string{"/data/maps"}
	_, hook, _ := strings.Cut(cloudinit.Archive(site.Guest{Mounts: mounts}, ""), "text/cloud-boothook")
	_, hook, _ = strings.Cut(hook, "\n\n")
	hook, _, _ = strings.Cut(hook, "\n--")
	hook = string(must.Get(base64.StdEncoding.DecodeString(hook)))
	start := func(script string) *bed {
		b := b.another()
		b.work.Guest.UserData = script
		must.OK(t, b.driver.Start(t.Context(), b.work))
		b.work.Guest.Mounts = mounts
		return b
	}
	expectBroken := func(b *bed) {
		t.Helper()
		b.until("it has booted", func(o models.Observation) bool { return strings.Contains(o.Machines[0].Console, "login: ") })
		seen := b.observe()
		if m := seen.Machines[0]; seen.Ready || m.State != models.Broken || !m.MembersFault || !strings.Contains(m.Trouble, "9p") {
			t.Errorf("ready: %v, state: %s, trouble: %q", seen.Ready, m.State, m.Trouble)
		}
	}
	expectBroken(start(hook + "echo 'guest login: '"))

	slow := start(hook + "echo 'guest login: '")
	b.clock.Advance(time.Minute)
	if seen := slow.observe(); !seen.Ready || !seen.Machines[0].AssumedUp {
		t.Errorf("%+v", seen)
	}
	expectBroken(slow)
}
