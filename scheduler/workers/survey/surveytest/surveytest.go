// Package surveytest gives a test a surveyed site whose hosts fail, drain and fill up on
// cue, as no real one can be made to. All else is real. It is for tests only.
package surveytest

import (
	"context"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
	"github.com/berth-portal/berth/scheduler/workers/survey"
)

// Every is the time between passes.
const Every = 15

// Bed adds to a world the site "cloud", with the hosts h1 to h3 of four cores each, and the image "os".
type Bed struct {
	*schedulertest.World
	Site   *Site
	Survey *survey.Service

	t      testing.TB
	runner *runner.Runner
}

// New takes the keys of the site's migration settings. Contention is too high at 20 % for a minute.
func New(t testing.TB, w *schedulertest.World, migration string) *Bed {
	w.Apply(`sites: [{name: cloud, driver: openstack, openstack: {cloud: test}, boot_time: 5s, operators: cloud-operator@example.org,
  migration: {for: 1m, ` + migration + `}, hosts: [{names: "h[1-3]", cores: 4, memory: 8GiB, labels: [ssd]}]}]`)
	w.AddImage("os", diskstest.Raw("os", 1024))
	b := &Bed{World: w, t: t, Site: &Site{Reports: map[string]site.HostReport{}}}
	drivers, staging := map[models.Driver]site.Driver{models.DriverOpenStack: b.Site}, images.New(w.Store, w.Calendar, w.Clock, w.Disks)
	b.Survey = &survey.Service{Store: w.Store, Calendar: w.Calendar, Sites: w.Sites(), Images: staging, Drivers: drivers, Every: Every}
	idle := runner.Duty{Every: models.Day, Run: func(context.Context) error { return nil }}
	b.runner = &runner.Runner{
		Store: w.Store, Calendar: w.Calendar, Clock: w.Clock, Drivers: drivers,
		Duties: map[models.Duty]runner.Duty{
			models.DutyReplace: {Every: models.Minute, Run: maintenance.New(w.Store, w.Calendar).Rescue},
			models.DutyQueue:   idle, models.DutyHandOver: idle, models.DutyLicences: idle, models.DutyTidy: idle,
			models.DutyNotices: idle, models.DutyReminders: idle, models.DutyMail: idle,
		},
		SiteDuties: map[models.Duty]runner.SiteDuty{models.DutySurvey: b.Survey.Run, models.DutyStage: staging.Stage(drivers, record.Evacuate)},
	}
	return b
}

// Run does all that is due, now and for some time, five seconds at a step.
func (b *Bed) Run(length models.Seconds) {
	b.t.Helper()
	const tick = models.Seconds(5)
	for end := b.Calendar.Now().Add(length); ; b.Clock.Advance(tick.Duration()) {
		for b.step() {
		}
		if b.Calendar.Now() >= end {
			return
		}
	}
}

func (b *Bed) step() bool {
	b.t.Helper()
	due, err := b.runner.Due(b.t.Context())
	if err == nil && len(due) > 0 {
		err = b.runner.Run(b.t.Context(), due[0].ID)
	}
	if err != nil {
		b.t.Fatal(err)
	}
	return len(due) > 0
}

// Book has a member book machines for an hour, from so long ahead.
func (b *Bed) Book(ahead models.Seconds, part models.Part) *models.Booking {
	b.t.Helper()
	part.Site, part.Image = "cloud", "os"
	request := models.Request{Name: "Workers", Start: b.Calendar.Now().Add(ahead), Duration: models.Hour, Parts: []models.Part{part}}
	booked, err := booking.New(b.Store, b.Calendar).Book(b.t.Context(), b.Actor("member@example.org"), request, "")
	if err != nil {
		b.t.Fatal(err)
	}
	return booked
}

// Boot books machines, and runs until they are in use.
func (b *Bed) Boot(part models.Part) *models.Booking {
	b.t.Helper()
	booked := b.Book(Every, part)
	b.Run(Every)
	return booked
}
