package instruments_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

// facility has a microscope at north, whose clocks are an hour ahead of the tests'.
type facility struct {
	*World
	manager, other models.Actor
}

func newFacility(t *testing.T, rules string) *facility {
	w := NewWorld(t, `
pools: [{name: microscope, kind: instrument, site: north, size: 1, `+rules+`}]
communities:
  - name: physics
    admins: [lead@example.org]
    members: [member@example.org]
    contracts:
      - name: physics-silver
        tier: silver
        default: true
        prices: &prices {core_hour: 1, pool_hour: {microscope: 60}}
        steering: {cancel_fee: 50, cancel_within: 2h}
  - name: biology
    members: [other@example.org]
    contracts: [{name: biology-silver, tier: silver, default: true, prices: *prices}]
`)
	return &facility{w, w.Actor("north-operator@example.org"), w.Actor("other@example.org")}
}

func microscope(from, to float64) models.Request {
	return models.Request{Name: "Grids", Start: At(from), Duration: Between(from, to).Length(), Pools: map[string]int{"microscope": 1}}
}

func (f *facility) runUntil(hour float64) {
	workers := &runner.Runner{Store: f.Store, Calendar: f.Calendar, Clock: f.Clock, Drivers: map[models.Driver]site.Driver{}}
	for {
		step, err := f.Store.NextBookingStep(f.Context())
		if errors.Is(err, models.ErrNotFound) || must.Get(step, err).Due > At(hour) {
			f.SetClock(At(hour))
			return
		}
		f.SetClock(max(step.Due, f.Calendar.Now()))
		must.OK(f, workers.Run(f.Context(), step.ID))
	}
}

func (f *facility) trainMember(until string) {
	f.Helper()
	_, _, err := f.Instruments().Train(f.Context(), f.manager, "microscope", f.Member.Email, until)
	must.OK(f, err)
}

func (f *facility) says(err error, text string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		f.Errorf("got %v, want %q", err, text)
	}
}

func (f *facility) forbids(_ any, err error) {
	f.Helper()
	if !errors.Is(err, models.ErrForbidden) && !errors.Is(err, models.ErrNotFound) {
		f.Errorf("got %v, want it forbidden", err)
	}
}

func (f *facility) passesTheAudit() {
	f.Helper()
	if report := audit.Check(must.Get(f.Store.AllRows(f.Context())), f.Calendar.Now()); report.Breaches != nil || report.Excesses != nil {
		f.Fatal(report.Breaches, report.Excesses)
	}
}
