package booking_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// decided plans a request now, and gives what records it later.
func decided(w *World, req models.Request) (*quote.Plan, func() ([]*models.Booking, error)) {
	view := must.Get(w.Calendar.View(w.Context()))
	plan := must.Get(quote.Decide(w.Context(), view, w.Member, req))
	return plan, func() (booked []*models.Booking, _ error) {
		err := w.Calendar.Commit(w.Context(), func(tx *calendar.Tx) (err error) {
			booked, err = record.Bookings(w.Context(), tx, view, plan, models.RequestKey{})
			return err
		})
		return booked, err
	}
}

func TestADecisionWhoseHostsWereTakenGetsOthers(t *testing.T) {
	w := NewWorld(t)
	_, commit := decided(w, South(2, 10, 11))
	quicker := w.MustBook(South(2, 10, 11))
	b := must.Get(commit())[0]
	Equal(w, "span", b.Span, Between(10, 11))
	Equal(w, "hosts in common", b.Holds[0].Hosts.Shared(w.Reread(quicker).Holds[0].Hosts), 0)
}

func TestADecisionInAWindowMovesOnIfItsTimeWasTaken(t *testing.T) {
	w := NewWorld(t)
	_, commit := decided(w, InWindow(South(4, 10, 11), 10, 14))
	w.MustBook(South(1, 10, 11))
	Equal(w, "span", must.Get(commit())[0].Span, Between(11, 12))
}

func TestADecisionIsStaleOnceWhatItRestsOnIsGone(t *testing.T) {
	for name, meanwhile := range map[string]func(*World){
		"its room": func(w *World) { w.MustBook(South(3, 10, 11)) },
		"its seats": func(w *World) {
			w.MustBook(models.Request{Start: At(10), Duration: models.Hour, Pools: map[string]int{"solver": 6}})
		},
		"its budget":     func(w *World) { w.MustBook(South(4, 20, 21)) },
		"its quota":      func(w *World) { w.MustBook(South(1, 20, 20.1)); w.MustBook(South(1, 21, 21.1)) },
		"a lower quota":  func(w *World) { w.SetQuota(models.DefaultQuota, models.Limits{Cores: new(1)}) },
		"its contract":   func(w *World) { w.SetTerms(func(c *models.Contract) { c.Standing = models.Suspended }) },
		"its hosts' use": func(w *World) { must.Get(w.Sites().RemoveHosts(w.Context(), models.System(), "south", "s[01-03]")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.SetTerms(func(c *models.Contract) { c.Budget = new(90 * models.Credit) })
			w.SetQuota(models.DefaultQuota, models.Limits{Open: new(2)})
			req := South(2, 10, 11)
			req.Pools = map[string]int{"solver": 5}
			_, commit := decided(w, req)
			meanwhile(w)
			defer w.Unchanged()()
			Equal(w, "answer", must.ErrorOf(commit()), error(models.ErrStale))
		})
	}
}

func TestAStartThatPassedWhileItWaitedIsNotStoredInThePast(t *testing.T) {
	w := NewWorld(t)
	_, commit := decided(w, South(1, 8, 9))
	w.Clock.Advance(3 * time.Second)
	Equal(w, "start", must.Get(commit())[0].Start, At(8)+3)
}

func TestALongSeriesIsPlacedAgainOnlyWhereOthersHaveBooked(t *testing.T) {
	w := NewWorld(t)
	plan, commit := decided(w, Repeating(South(2, 10, 11), "FREQ=DAILY;COUNT=300"))
	w.MustBook(South(1, 34, 35))
	for i, b := range must.Get(commit()) {
		Equal(w, "start", b.Start, plan.Decisions[i].Start)
		Equal(w, "on the hosts that were planned", slices.Equal(b.Holds[0].Hosts, plan.Decisions[i].Edit.Put[0].Hosts), i != 1)
	}
}

func TestTooMuchToPlaceAgainIsLeftForOutsideTheLock(t *testing.T) {
	w := NewWorld(t)
	_, commit := decided(w, Repeating(South(1, 10, 11), "FREQ=DAILY;COUNT=200"))
	w.MustBook(South(1, 9, 200*24))
	Equal(w, "answer", must.ErrorOf(commit()), error(models.ErrStale))
}

func TestAChangeToABookingThatHasChangedIsStale(t *testing.T) {
	w := NewWorld(t)
	b, view := w.MustBook(South(1, 10, 11)), must.Get(w.Calendar.View(w.Context()))
	plan := must.Get(quote.DecideChange(w.Context(), view, w.Member, w.Reread(b), models.Amendment{Start: new(At(12))}))
	must.Get(w.Cancel(w.Context(), w.Member, b.ID))
	err := w.Calendar.Commit(w.Context(), func(tx *calendar.Tx) error {
		return must.ErrorOf(record.Changes(w.Context(), tx, view, plan))
	})
	Equal(w, "answer", err, error(models.ErrStale))
	w.ExpectCommitted("0")
}

func TestACheckThatPlacesForTooLongIsStale(t *testing.T) {
	w := NewWorld(t)
	plan, _ := decided(w, South(1, 10, 11))
	must.Get(0, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error {
		overdue := tx.StaleAfter(time.Millisecond)
		Equal(w, "in time", must.ErrorOf(plan.Check(w.Context(), tx.View(), nil, overdue)), nil)
		w.Clock.Advance(2 * time.Millisecond)
		Equal(w, "too late", must.ErrorOf(plan.Check(w.Context(), tx.View(), nil, overdue)), error(models.ErrStale))
		return nil
	}))
}

func TestAWorkflowThatHasComeToNeedApprovalIsStale(t *testing.T) {
	w := NewWorld(t)
	view := must.Get(w.Calendar.View(w.Context()))
	trial := quote.NewTrial(view)
	for range 2 {
		run := must.Get(quote.NewOrder(w.Member, South(1, 10, 11), view.Now())).InWorkflow(quote.Bound{}, nil, nil)
		trial.Take(must.Get(must.Get(quote.NewQuoter(w.Context(), trial, run)).Decide(At(10))))
	}
	plan := trial.Plan()
	for limit, want := range map[models.Credits]error{plan.Cost(): nil, plan.Cost() - 1: models.ErrStale} {
		w.SetQuota(models.DefaultQuota, models.Limits{ApproveAboveCredits: &limit})
		err := w.Calendar.Commit(w.Context(), func(tx *calendar.Tx) error { return must.ErrorOf(record.Check(w.Context(), tx, view, plan)) })
		Equal(w, "answer", err, want)
	}
}

func TestTheCalendarTellsWhichBookingsHaveMovedSinceAView(t *testing.T) {
	w := NewWorld(t)
	moved, still := w.MustBook(South(1, 10, 11)), w.MustBook(South(1, 10, 11))
	view := must.Get(w.Calendar.View(w.Context()))
	must.Get(w.Amend(w.Context(), w.Member, moved.ID, models.Amendment{Start: new(At(12))}))
	Equal(w, "the one that moved", must.Get(w.Calendar.HasChanged(w.Context(), view, moved.ID)), true)
	Equal(w, "the other", must.Get(w.Calendar.HasChanged(w.Context(), view, still.ID)), false)
}

// impatient is a caller who goes after having been asked some times whether they are still there.
type impatient struct {
	context.Context
	patience int
}

func (c *impatient) Err() error {
	c.patience--
	if c.patience < 0 {
		return context.Canceled
	}
	return nil
}

func TestPlanningStopsWhenItsCallerHasGone(t *testing.T) {
	w := NewWorld(t)
	defer w.Unchanged()()
	caller := &impatient{w.Context(), 20}
	_, err := w.Book(caller, w.Member, Repeating(South(1, 10, 11), "FREQ=DAILY;COUNT=700"), "")
	Equal(w, "answer", err, context.Canceled)
	Equal(w, "stopped at once", caller.patience > -5, true)
}
