// Package queuestest has a small site whose queue and runner really work, for the tests of queues and of
// workflows. Tests import it with a dot, so that a case reads as a sentence.
package queuestest

import (
	"context"
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/queues"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

// A host costs a credit a second.
const federation = `
operators: [operator@example.org]
sites: [{name: lab, driver: manual, queue: %s, grace: 10s, hosts: [{names: "h[1-8]", cores: 1, memory: 1GiB}]}]
communities:
  - name: physics
    members: [member@example.org]
    contracts:
      - {name: bronze, tier: bronze, prices: {core_hour: 3600}, steering: {rebate: 25}}
      - {name: small, tier: bronze, budget: 8000, prices: {core_hour: 3600}}
      - {name: silver, tier: silver, prices: {core_hour: 3600}}
      - {name: gold, tier: gold, prices: {core_hour: 3600}}
  - name: biology
    members: [other@example.org]
    contracts: [{name: theirs, tier: bronze, prices: {core_hour: 3600}}]
`

// readySite is the manual driver, which this layer may not import.
type readySite struct{}

func (readySite) Start(context.Context, site.Work) error { return nil }

func (readySite) Observe(context.Context, site.Work) (models.Observation, error) {
	return models.Observation{Ready: true}, nil
}

func (readySite) Stop(context.Context, site.Work) (models.Observation, error) {
	return models.Observation{}, nil
}

// World counts time in seconds from the clock's start. At the test's end the books must be right.
type World struct {
	testing.TB
	*schedulertest.World
	Zero     models.Time
	Bookings *booking.Service
	Queues   *queues.Service
	Runner   *runner.Runner
	Member   models.Actor
}

// NewWorld has eight hosts of one core, whose queue has some policy.
func NewWorld(t testing.TB, policy models.Policy) *World {
	w := &World{TB: t, World: schedulertest.New(t, fmt.Sprintf(federation, policy))}
	w.Zero, w.Bookings, w.Member = w.Calendar.Now(), booking.New(w.Store, w.Calendar), w.Actor("member@example.org")
	w.Queues = queues.New(w.Store, w.Calendar, w.Waitlist())
	idle := runner.Duty{Every: models.Day, Run: func(context.Context) error { return nil }}
	w.Runner = &runner.Runner{
		Store: w.Store, Calendar: w.Calendar, Clock: w.Clock, Drivers: map[models.Driver]site.Driver{models.DriverManual: readySite{}},
		Duties: map[models.Duty]runner.Duty{
			models.DutyReplace: idle, models.DutyHandOver: idle, models.DutyLicences: idle, models.DutyTidy: idle,
			models.DutyNotices: idle, models.DutyReminders: idle, models.DutyMail: idle,
		},
		SiteDuties: map[models.Duty]runner.SiteDuty{
			models.DutyQueue: func(ctx context.Context, _ models.ID) (models.Time, error) { return w.Queues.Pass(ctx) },
		},
	}
	t.Cleanup(func() {
		if report := audit.Check(must.Get(w.Store.AllRows(context.WithoutCancel(t.Context()))), w.Calendar.Now()); len(report.Breaches) > 0 {
			t.Error(report.Breaches)
		}
	})
	return w
}

// Equal fails the test unless two values are written alike.
func (w *World) Equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s, at %d: %v, want %v", what, w.Calendar.Now()-w.Zero, got, want)
	}
}

// Queued asks for best effort.
func Queued(contract string, hosts int, length models.Seconds) models.Request {
	return models.Request{Contract: contract, Queued: true, Duration: length, Parts: []models.Part{{Hosts: hosts}}}
}

// Urgent asks for hosts now, on the gold contract.
func Urgent(hosts int, length models.Seconds) models.Request {
	return models.Request{Contract: "gold", Urgent: true, Duration: length, Parts: []models.Part{{Hosts: hosts}}}
}

// Fixed asks for hosts from some second, on the silver contract.
func (w *World) Fixed(start models.Seconds, hosts int, length models.Seconds) models.Request {
	return models.Request{Contract: "silver", Start: w.Zero.Add(start), Duration: length, Parts: []models.Part{{Hosts: hosts}}}
}

// Book lets the workers answer before it returns.
func (w *World) Book(req models.Request) *models.Booking {
	b := must.Get(w.Bookings.Book(w.Context(), w.Member, req, ""))
	w.Work()
	return b
}

// Work runs every step that is due.
func (w *World) Work() {
	for due := must.Get(w.Runner.Due(w.Context())); len(due) > 0; due = must.Get(w.Runner.Due(w.Context())) {
		if err := w.Runner.Run(w.Context(), due[0].ID); err != nil {
			w.Fatal(err)
		}
	}
}

// SetClock moves the clock on to a time.
func (w *World) SetClock(to models.Time) { w.Clock.Advance(to.UTC().Sub(w.Clock.Now())) }

// RunUntil goes from each step that is due to the next.
func (w *World) RunUntil(second models.Seconds) {
	for last := w.Zero.Add(second); ; w.Work() {
		next := last
		for _, step := range must.Get(w.Store.DueSteps(w.Context(), "", last, 100)) {
			next = min(next, step.Due)
		}
		w.SetClock(max(next, w.Calendar.Now()))
		if next == last {
			w.Work()
			return
		}
	}
}

// Reread gives a booking as it is stored now.
func (w *World) Reread(b *models.Booking) *models.Booking {
	return must.Get(w.Bookings.Get(w.Context(), models.System(), b.ID))
}

// States gives the states that some bookings have now.
func (w *World) States(bookings ...*models.Booking) (states []models.State) {
	for _, b := range bookings {
		states = append(states, w.Reread(b).State)
	}
	return states
}

// Starts gives the seconds at which some bookings started.
func (w *World) Starts(bookings ...*models.Booking) (starts []int64) {
	for _, b := range bookings {
		starts = append(starts, int64(w.Reread(b).StartedAt-w.Zero))
	}
	return starts
}

// Used gives the credits that a contract has used.
func (w *World) Used(contract string) string {
	return must.Get(w.Store.ContractNamed(w.Context(), contract)).Used.String()
}
