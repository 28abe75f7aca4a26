package runner_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/manual"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

// watchedSite has nothing to start, and can be used by many visits at once.
type watchedSite struct {
	manual.Driver
	observe func(site.Work)
}

func (m watchedSite) Observe(ctx context.Context, work site.Work) (models.Observation, error) {
	m.observe(work)
	return m.Driver.Observe(ctx, work)
}

func newWideWorld(t *testing.T) *world {
	w := newWorld(t, `sites:
  - {name: wide, hosts: [{names: 'w[1-30]', cores: 1, memory: 1GiB}]}
  - {name: slow, hosts: [{names: 's[1-30]', cores: 1, memory: 1GiB}]}`)
	w.runner.Drivers[models.DriverManual] = manual.Driver{}
	return w
}

// bookMany gives bookings for the seconds from 10 to 20, and their steps.
func (w *world) bookMany(n int, at string) (bookings []*models.Booking, steps []models.ID) {
	for range n {
		b := w.book(10, 10, at)
		bookings, steps = append(bookings, b), append(steps, must.Get(w.Store.StepOf(w.Context(), b.ID)).ID)
	}
	return bookings, steps
}

// beforeFirstRecord calls do once that many visits have begun, and before any of their changes is recorded.
func (w *world) beforeFirstRecord(visits int, do func()) {
	var begun sync.WaitGroup
	var seen sync.Map
	var once sync.Once
	begun.Add(visits)
	w.runner.Pause = func(booking models.ID) {
		if booking == 0 {
			once.Do(func() { begun.Wait(); do() })
		} else if _, again := seen.LoadOrStore(booking, true); !again {
			begun.Done()
		}
	}
}

func TestStepsThatAreDueTogetherShareTransactions(t *testing.T) {
	w := newWideWorld(t)
	bookings, steps := w.bookMany(30, "wide")
	for second, state := range []models.State{models.Active, models.Done} {
		w.setClock(models.Seconds(10 + 10*second))
		w.beforeFirstRecord(len(steps), func() {})
		before := must.Get(w.Store.Stamp(w.Context())).Version
		must.Do(w.runner.Run(w.Context(), steps...))
		for _, b := range bookings {
			w.expect(b, state, 0)
		}
		if made := must.Get(w.Store.Stamp(w.Context())).Version - before; made >= int64(2*len(steps)) {
			t.Errorf("%d moves to %s took %d transactions", 2*len(steps), state, made)
		}
	}
}

func TestAmongManyOnlyTheStaleLeaseAndTheChangedBookingAreRefused(t *testing.T) {
	w := newWideWorld(t)
	bookings, steps := w.bookMany(5, "wide")
	w.setClock(10)
	w.beforeFirstRecord(len(steps), func() {
		must.Get(w.Store.TakeOverSteps(w.Context(), steps[:1], "", "another", models.SpanOf(bookings[0].End, 10)))
		must.Get(w.bookings.Cancel(w.Context(), w.member, bookings[1].ID))
	})
	must.Do(w.runner.Run(w.Context(), steps...))
	for i, state := range []models.State{models.Confirmed, models.Cancelled, models.Active, models.Active, models.Active} {
		w.expect(bookings[i], state, 0)
	}
}

func TestABookingThatAnotherCancelsInTheSameTransactionStaysCancelled(t *testing.T) {
	w := newWideWorld(t)
	first := w.book(10, 10, "wide")
	req := models.Request{Start: first.End, Duration: 10, Parts: []models.Part{{Site: "wide", Hosts: 1}}, After: []models.Dependency{{AfterID: first.ID}}}
	second := must.Get(w.bookings.Book(w.Context(), w.member, req, ""))
	w.setClock(100)
	w.beforeFirstRecord(2, func() {})
	must.Do(w.runner.Run(w.Context(), w.stepOf(first).ID, w.stepOf(second).ID))
	w.expect(first, models.Failed, 0)
	w.expect(second, models.Cancelled, 0)
	w.expectCharged("0")
}

func TestASlowSiteDelaysOnlyItsOwnBookingsInATask(t *testing.T) {
	w := newWideWorld(t)
	slow, slowSteps := w.bookMany(30, "slow")
	quick, quickSteps := w.bookMany(3, "wide")
	answer, seenActive := make(chan struct{}), make(chan struct{}, 100)
	w.runner.Drivers[models.DriverManual] = watchedSite{observe: func(work site.Work) {
		if work.Site.Name == "slow" {
			<-answer
		} else if must.Get(w.Store.BookingWithHolds(w.Context(), work.BookingID)).State == models.Active {
			seenActive <- struct{}{}
		}
	}}
	w.setClock(10)
	ran := make(chan error)
	go func() { ran <- w.runner.Run(w.Context(), append(slowSteps, quickSteps...)...) }()
	for range quick {
		<-seenActive
	}
	if b := must.Get(w.Store.BookingWithHolds(w.Context(), slow[0].ID)); b.State == models.Active {
		t.Error("one is active at a site that has not answered")
	}
	close(answer)
	must.Do(<-ran)
	for _, b := range slow {
		w.expect(b, models.Active, 0)
	}
}

func TestPeopleTakeTurnsAmongTheStepsThatAreDue(t *testing.T) {
	w := newWideWorld(t)
	many, _ := w.bookMany(5, "wide")
	w.member = w.Actor("lead@example.org")
	later := w.book(11, 10, "wide")
	var order []models.ID
	for _, step := range must.Get(w.Store.DueSteps(w.Context(), "", later.Start, 3)) {
		if step.BookingID != 0 {
			order = append(order, step.BookingID)
		}
	}
	if want := []models.ID{many[0].ID, later.ID, many[1].ID, many[2].ID}; !slices.Equal(order, want) {
		t.Errorf("the order is %v, not %v", order, want)
	}
}
