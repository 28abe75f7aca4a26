package queues_test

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

// world counts time in seconds from the clock's start. At the test's end the books must be right.
type world struct {
	testing.TB
	*schedulertest.World
	zero     models.Time
	bookings *booking.Service
	queues   *queues.Service
	runner   *runner.Runner
	member   models.Actor
}

func newWorld(t testing.TB, policy models.Policy) *world {
	w := &world{TB: t, World: schedulertest.New(t, fmt.Sprintf(federation, policy))}
	w.zero, w.bookings, w.member = w.Calendar.Now(), booking.New(w.Store, w.Calendar), w.Actor("member@example.org")
	w.queues = queues.New(w.Store, w.Calendar, w.Waitlist())
	idle := runner.Duty{Every: models.Day, Run: func(context.Context) error { return nil }}
	w.runner = &runner.Runner{
		Store: w.Store, Calendar: w.Calendar, Clock: w.Clock, Drivers: map[models.Driver]site.Driver{models.DriverManual: readySite{}},
		Duties: map[models.Duty]runner.Duty{
			models.DutyReplace: idle, models.DutyHandOver: idle, models.DutyLicences: idle, models.DutyTidy: idle,
			models.DutyNotices: idle, models.DutyReminders: idle, models.DutyMail: idle,
		},
		SiteDuties: map[models.Duty]runner.SiteDuty{
			models.DutyQueue: func(ctx context.Context, _ models.ID) (models.Time, error) { return w.queues.Pass(ctx) },
		},
	}
	t.Cleanup(func() {
		if report := audit.Check(must.Get(w.Store.AllRows(context.WithoutCancel(t.Context()))), w.Calendar.Now()); len(report.Breaches) > 0 {
			t.Error(report.Breaches)
		}
	})
	return w
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s, at %d: %v, want %v", what, w.Calendar.Now()-w.zero, got, want)
	}
}

func queued(contract string, hosts int, length models.Seconds) models.Request {
	return models.Request{Contract: contract, Queued: true, Duration: length, Parts: []models.Part{{Hosts: hosts}}}
}

func urgent(hosts int, length models.Seconds) models.Request {
	return models.Request{Contract: "gold", Urgent: true, Duration: length, Parts: []models.Part{{Hosts: hosts}}}
}

func (w *world) fixed(start models.Seconds, hosts int, length models.Seconds) models.Request {
	return models.Request{Contract: "silver", Start: w.zero.Add(start), Duration: length, Parts: []models.Part{{Hosts: hosts}}}
}

// book lets the workers answer before it returns.
func (w *world) book(req models.Request) *models.Booking {
	b := must.Get(w.bookings.Book(w.Context(), w.member, req, ""))
	w.work()
	return b
}

func (w *world) work() {
	for due := must.Get(w.runner.Due(w.Context())); len(due) > 0; due = must.Get(w.runner.Due(w.Context())) {
		if err := w.runner.Run(w.Context(), due[0].ID); err != nil {
			w.Fatal(err)
		}
	}
}

func (w *world) setClock(to models.Time) { w.Clock.Advance(to.UTC().Sub(w.Clock.Now())) }

// runUntil goes from each step that is due to the next.
func (w *world) runUntil(second models.Seconds) {
	for last := w.zero.Add(second); ; w.work() {
		next := last
		for _, step := range must.Get(w.Store.DueSteps(w.Context(), "", last, 100)) {
			next = min(next, step.Due)
		}
		if w.setClock(max(next, w.Calendar.Now())); next == last {
			w.work()
			return
		}
	}
}

func (w *world) reread(b *models.Booking) *models.Booking {
	return must.Get(w.bookings.Get(w.Context(), models.System(), b.ID))
}

func (w *world) states(bookings ...*models.Booking) (states []models.State) {
	for _, b := range bookings {
		states = append(states, w.reread(b).State)
	}
	return states
}

func (w *world) starts(bookings ...*models.Booking) (starts []int64) {
	for _, b := range bookings {
		starts = append(starts, int64(w.reread(b).StartedAt-w.zero))
	}
	return starts
}

func (w *world) used(contract string) string {
	return must.Get(w.Store.ContractNamed(w.Context(), contract)).Used.String()
}
