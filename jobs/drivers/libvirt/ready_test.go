//go:build full

package libvirt_test

import (
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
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
