package licences_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/workers/licences"
)

// world has ten seats of solver, whose server prints what the test tells it to.
type world struct {
	*schedulertest.World
	*licences.Service
	t *testing.T

	mutex  sync.Mutex
	output string
	runs   int
}

const polledSolver = `{name: solver, kind: licence, size: 10, licence_server: {command: [lmstat], feature: FLOW}}`

func newWorld(t *testing.T) *world {
	w := &world{World: schedulertest.New(t, schedulertest.Federation), t: t}
	w.Apply("pools: [" + polledSolver + "]")
	w.Service = licences.New(w.Store, w.Calendar, w.Clock, func(context.Context, []string, models.Bytes) ([]byte, error) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.runs++
		return []byte(w.output), nil
	})
	return w
}

func totals(feature string, issued, inUse int) string {
	return fmt.Sprintf("Users of %s: (Total of %d licenses issued; Total of %d licenses in use)\n", feature, issued, inUse)
}

// poll lets some minutes pass, and then has the server print the output.
func (w *world) poll(minutes models.Seconds, output string) {
	w.t.Helper()
	w.Clock.Advance((minutes * models.Minute).Duration())
	w.output = output
	if err := w.Poll(w.t.Context()); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) solver() *models.Pool {
	return must.Get(w.Calendar.Snapshot(w.t.Context())).Inventory.PoolNamed("solver")
}

func (w *world) wantFree(want int) {
	w.t.Helper()
	if got := must.Get(w.Calendar.Snapshot(w.t.Context())).FreeInPool(*w.solver(), models.SpanOf(w.Calendar.Now(), 1)); got != want {
		w.t.Errorf("%d seats are free, want %d", got, want)
	}
}

func (w *world) book(seats int, minutesAhead models.Seconds) (*models.Booking, error) {
	return booking.New(w.Store, w.Calendar).Book(w.t.Context(), w.Actor("member@example.org"), models.Request{
		Start: w.Calendar.Now().Add(minutesAhead * models.Minute), Duration: models.Hour, Pools: map[string]int{"solver": seats},
	}, "")
}

func (w *world) use(who string) *display.LicenceUse {
	return must.Get(w.Use(w.t.Context(), w.Actor(who+"@example.org"), w.solver(), 1))
}

func TestSeatsUsedOutsideAreNotPromisedForAnImminentStart(t *testing.T) {
	w := newWorld(t)
	w.poll(0, totals("flow", 10, 7))
	_, err := w.book(4, 5)
	if refusal, ok := errors.AsType[*models.Refusal](err); !ok || !strings.Contains(refusal.Error(), "7 seats in use outside Berth") {
		t.Errorf("got %v", err)
	}
	must.Get(w.book(3, 5))
	must.Get(w.book(7, 30))
	w.poll(1, totals("flow", 10, 0))
	w.wantFree(10)
}

func TestWhatIsWithheld(t *testing.T) {
	for name, c := range map[string]struct{ booked, issued, inUse, free int }{
		"a booked seat in use is counted once":   {4, 10, 4, 6},
		"booked seats lie idle":                  {4, 10, 1, 6},
		"use beyond the bookings":                {4, 10, 7, 3},
		"the server issues fewer":                {1, 6, 3, 3},
		"the server has more than the pool":      {1, 50, 30, 9},
		"outside use reaches into the pool":      {1, 50, 45, 5},
		"more are in use than the server issues": {1, 10, 99, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			must.Get(w.book(c.booked, 0))
			w.poll(1, totals("flow", c.issued, c.inUse))
			w.wantFree(c.free)
		})
	}
}

func TestTheCalendarIsWrittenOnlyForAChangeOrARenewal(t *testing.T) {
	w := newWorld(t)
	w.poll(0, totals("flow", 10, 2))
	before := must.Get(w.Store.Stamp(t.Context())).Version
	for range 12 {
		w.poll(1, w.output)
		w.poll(0, w.output)
	}
	if writes := must.Get(w.Store.Stamp(t.Context())).Version - before; writes != 2 || w.runs != 13 {
		t.Errorf("%d writes and %d runs in 12 minutes", writes, w.runs)
	}
	w.poll(120, w.output)
	if holds := must.Get(w.Store.AllRows(t.Context())).Holds; len(holds) != 1 || !holds[0].Contains(w.Calendar.Now()) {
		t.Errorf("after two hours without a worker: %+v", holds)
	}
	w.Apply("pools: [{name: solver, kind: licence, size: 10}]")
	w.poll(0, "")
	w.wantFree(10)
}

func TestUnreadableOutputIsUnknownAndKeepsTheLastUse(t *testing.T) {
	for _, output := range []string{"", "a: Cannot connect to license server system.", totals("other", 10, 0)} {
		w := newWorld(t)
		w.poll(0, totals("flow", 10, 6))
		w.poll(1, output)
		failed := w.Calendar.Now()
		w.poll(60, output)
		w.wantFree(4)
		state := w.use("operator").State
		if since, unknown := state.Unknown(w.solver().Server, w.Calendar.Now()); !unknown || since != failed || state.Problem == "" {
			t.Errorf("%q left %+v", output, state)
		}
		if problem := w.use("member").State.Problem; problem != "" {
			t.Errorf("a member is told %q", problem)
		}
		w.poll(1, totals("flow", 10, 1))
		w.wantFree(9)
	}
}

func TestAShortfallIsToldOnceAndIsNoBreach(t *testing.T) {
	w := newWorld(t)
	soon, later := must.Get(w.book(6, 20)), must.Get(w.book(10, 300))
	for range 3 {
		w.poll(1, totals("flow", 10, 7))
	}
	for b, want := range map[*models.Booking]int{soon: 1, later: 0} {
		history := fmt.Sprint(must.Get(w.Store.EventsOf(t.Context(), b.ID)))
		if got := strings.Count(history, "of solver may be missing"); got != want {
			t.Errorf("%d warnings, want %d: %s", got, want, history)
		}
	}
	if short := must.Get(w.Shortfalls(t.Context(), w.Actor("member@example.org"))); len(short) != 1 || short[0].Lacking != 3 {
		t.Errorf("the owner sees %v", short)
	}
	if short := must.Get(w.Shortfalls(t.Context(), w.Actor("other@example.org"))); len(short) != 0 {
		t.Errorf("another community sees %v", short)
	}
	report := audit.Check(must.Get(w.Store.AllRows(t.Context())), w.Calendar.Now())
	if report.Breaches != nil || len(report.Excesses) != 1 || !strings.Contains(report.Excesses[0], "outside Berth") {
		t.Errorf("audit: %+v", report)
	}
	w.poll(1, totals("flow", 10, 4))
	if short := must.Get(w.Shortfalls(t.Context(), w.Actor("member@example.org"))); len(short) != 0 {
		t.Errorf("with enough seats again, the owner sees %v", short)
	}
}

func TestPoolsThatShareACommandRunItOnce(t *testing.T) {
	w := newWorld(t)
	w.Apply("pools: [{name: mesh, kind: licence, size: 2, licence_server: {command: [lmstat]}}]")
	w.poll(0, totals("flow", 10, 1)+totals("mesh", 2, 2))
	if states := must.Get(w.Store.LicenceStates(t.Context())); w.runs != 1 || len(states) != 2 {
		t.Errorf("%d runs left %v", w.runs, states)
	}
}

func TestAHungCommandTimesOutAndDelaysNoOther(t *testing.T) {
	w := newWorld(t)
	w.Apply("pools: [{name: mesh, kind: licence, size: 2, licence_server: {command: [hang], timeout: 5m}}]")
	hung, asked, done := make(chan bool), make(chan bool, 100), make(chan error)
	service := licences.New(w.Store, w.Calendar, w.Clock, func(ctx context.Context, command []string, _ models.Bytes) ([]byte, error) {
		if command[0] == "hang" && w.runs == 0 {
			w.runs++
			hung <- true
			<-ctx.Done()
			return nil, context.Cause(ctx)
		}
		asked <- true
		return []byte(totals("flow", 10, 3)), nil
	})
	go func() { done <- service.Poll(t.Context()) }()
	<-hung
	<-asked
	for must.Get(w.Calendar.Snapshot(t.Context())).FreeInPool(*w.solver(), models.SpanOf(w.Calendar.Now(), 1)) != 7 {
		runtime.Gosched()
	}
	w.Clock.Advance(models.Minute.Duration())
	<-asked
	must.Get(w.book(7, 0))
	w.Clock.Advance((4 * models.Minute).Duration())
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	mesh := must.Get(w.Calendar.Snapshot(t.Context())).Inventory.PoolNamed("mesh")
	if state := must.Get(w.Store.LicenceState(t.Context(), mesh.ID)); state.FailingSince == 0 || state.KnownAt != 0 {
		t.Errorf("the hung pool has %+v", state)
	}
}

func TestBarsHaveGapsWhereUseIsUnknownAndOldSamplesGo(t *testing.T) {
	w := newWorld(t)
	start := w.Calendar.Now()
	must.Get(w.book(4, 10))
	for _, output := range []string{totals("flow", 10, 0), totals("flow", 10, 5), "", totals("flow", 10, 2)} {
		w.poll(0, output)
		w.Clock.Advance((10 * models.Minute).Duration())
	}
	w.Clock.Advance((2 * models.Hour).Duration())
	bars := w.use("member").Bars
	var got []string
	for _, bar := range bars[slices.IndexFunc(bars, func(b display.LicenceBar) bool { return b.Start == start }):][:5] {
		got = append(got, fmt.Sprint(bar.Booked, bar.InUse, bar.Known))
	}
	if want := []string{"0 0 true", "4 5 true", "4 0 false", "4 2 true", "4 0 false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	w.poll(36*24*60, w.output)
	if err := w.Tidy(t.Context()); err != nil {
		t.Fatal(err)
	}
	if samples := must.Get(w.Store.LicenceSamples(t.Context(), w.solver().ID, 0)); len(samples) != 1 {
		t.Errorf("%d samples are left", len(samples))
	}
}
