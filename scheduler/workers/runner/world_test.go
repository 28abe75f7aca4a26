package runner_test

import (
	"context"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

// faultySite shows the faults that no real site can be made to show on cue.
type faultySite struct {
	running map[models.ID][]int // parts, by booking
	starts  int

	startError, observeError, stopError error
	failsAt                             string
	exitCode                            *int
	duringStart, duringObserve          func()
	// mute processes have yet to say that they are ready.
	mute bool
	// processes, if set, are what it reports of a session.
	processes []models.Process
}

func (f *faultySite) Start(_ context.Context, work site.Work) error {
	f.starts++
	if f.duringStart != nil {
		f.duringStart()
	}
	if f.startError == nil && !slices.Contains(f.running[work.BookingID], work.Part) {
		f.running[work.BookingID] = append(f.running[work.BookingID], work.Part)
	}
	return f.startError
}

func (f *faultySite) Observe(_ context.Context, work site.Work) (models.Observation, error) {
	if f.duringObserve != nil {
		f.duringObserve()
	}
	there := slices.Contains(f.running[work.BookingID], work.Part)
	seen := models.Observation{Present: there, Ready: there}
	if there && work.Site.Name == f.failsAt {
		seen.Failure = "no power"
	}
	if there && work.Launches != nil {
		seen.Processes = []models.Process{{Host: work.Slots[0].Host.Name, Running: f.exitCode == nil, ExitCode: f.exitCode, Report: "berth: ready\n"}}
		if f.mute {
			seen.Processes[0].Report = ""
		}
	}
	if there && f.processes != nil {
		seen.Processes = slices.Clone(f.processes)
	}
	return seen, f.observeError
}

func (f *faultySite) Stop(_ context.Context, work site.Work) (models.Observation, error) {
	if f.stopError == nil {
		f.running[work.BookingID] = slices.DeleteFunc(f.running[work.BookingID], func(part int) bool { return part == work.Part })
	}
	return models.Observation{}, f.stopError
}

// world counts time in seconds from the clock's start.
type world struct {
	*testing.T
	*schedulertest.World
	zero     models.Time
	bookings *booking.Service
	runner   *runner.Runner
	site     *faultySite
	member   models.Actor
}

func newWorld(t *testing.T, files ...string) *world {
	t.Parallel()
	w := &world{T: t, World: schedulertest.New(t, schedulertest.Federation), site: &faultySite{running: map[models.ID][]int{}}}
	for _, file := range files {
		w.Apply(file)
	}
	w.zero, w.bookings, w.member = w.Calendar.Now(), booking.New(w.Store, w.Calendar), w.Actor("member@example.org")
	idle := runner.Duty{Every: models.Day, Run: func(context.Context) error { return nil }}
	w.runner = &runner.Runner{
		Store: w.Store, Calendar: w.Calendar, Clock: w.Clock, Worker: "test",
		Drivers: map[models.Driver]site.Driver{models.DriverManual: w.site, models.DriverLocal: w.site},
		Duties: map[models.Duty]runner.Duty{
			models.DutyReplace: idle, models.DutyQueue: idle, models.DutyHandOver: idle, models.DutyLicences: idle, models.DutyTidy: idle,
			models.DutyNotices: idle, models.DutyReminders: idle, models.DutyMail: idle,
		},
	}
	return w
}

// book takes a host at each site. One at south costs 16 credits an hour.
func (w *world) book(start, length models.Seconds, sites ...string) *models.Booking {
	req := models.Request{Start: w.zero.Add(start), Duration: length}
	for _, name := range sites {
		req.Parts = append(req.Parts, models.Part{Site: name, Hosts: 1})
	}
	return must.Get(w.bookings.Book(w.Context(), w.member, req, ""))
}

func (w *world) setClock(second models.Seconds) {
	w.Clock.Advance(w.zero.Add(second).UTC().Sub(w.Clock.Now()))
}

// runUntil does, second by second, all that is due. Starts come before ends, which is the harder order.
func (w *world) runUntil(last models.Seconds) {
	for second := models.Seconds(w.Calendar.Now() - w.zero); second <= last; second++ {
		w.setClock(second)
		for due := must.Get(w.runner.Due(w.Context())); len(due) > 0; due = must.Get(w.runner.Due(w.Context())) {
			err := w.runner.Run(w.Context(), due[len(due)-1].ID)
			if w.site.startError == nil && w.site.observeError == nil && w.site.stopError == nil {
				must.OK(w, err)
			}
		}
	}
}

func (w *world) stepOf(b *models.Booking) models.Step {
	steps := must.Get(w.Store.TroubledSteps(w.Context(), models.Forever, 100))
	return steps[slices.IndexFunc(steps, func(s models.Step) bool { return s.BookingID == b.ID })]
}

func (w *world) expect(b *models.Booking, state models.State, partsRunning int) *models.Booking {
	w.Helper()
	b = must.Get(w.bookings.Get(w.Context(), w.member, b.ID))
	if running := len(w.site.running[b.ID]); b.State != state || running != partsRunning {
		w.Fatalf("at %d it is %s (%s) with %d running, not %s with %d", w.Calendar.Now()-w.zero, b.State, b.Reason, running, state, partsRunning)
	}
	return b
}

func (w *world) expectCharged(used string) {
	w.Helper()
	if c := must.Get(w.Store.ContractNamed(w.Context(), "physics-silver")); c.Used.String() != used || c.Committed != 0 {
		w.Errorf("used %s and committed %s, not %s and 0", c.Used, c.Committed, used)
	}
}
