// Package waitlist keeps requests that did not fit, and books them or tells their owners when
// room appears, first come, first served. An entry holds nothing.
package waitlist

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/calendar/watch"
)

// Service keeps the waiting list.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	// unmet has the entries that found no room.
	unmet watch.List[models.ID]
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service {
	return &Service{store: st, calendar: cal, unmet: watch.List[models.ID]{Longest: models.Minute}}
}

// waitsKept is how long a closed entry is shown.
const waitsKept = 30 * models.Day

// QuoteWait completes an entry for the waiting list, and stores nothing. Left out, it expires at the latest start
// that the request allows, and may cost what the hosts of an empty calendar would at today's prices.
func (s *Service) QuoteWait(ctx context.Context, actor models.Actor, w models.Wait) (*models.Wait, error) {
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*models.Wait, error) {
		return complete(ctx, view, actor, w)
	})
}

func complete(ctx context.Context, view *calendar.View, actor models.Actor, w models.Wait) (*models.Wait, error) {
	req, now := w.Request, view.Now()
	if req.Queued || req.Urgent || req.Repeat != nil || req.After != nil || req.Inside != 0 || req.For != "" {
		return nil, models.InvalidField("", "the waiting list is for one booking of your own at a fixed time or in a window, which depends on no other and is inside none")
	}
	estimate, err := quote.Estimate(ctx, view, actor, restOf(view, req))
	last := lastChance(view.Snapshot().Inventory, req)
	if errors.Is(err, quote.ErrNoRoom) || err == nil && last <= now {
		return nil, models.InvalidField("", "waiting would not help: this could not be booked even on an empty calendar")
	}
	if err != nil {
		return nil, err
	}
	req.Name, req.Contract, req.MaxCost = estimate.Request.Name, estimate.Request.Contract, cmp.Or(req.MaxCost, &estimate.Cost)
	w = models.Wait{PersonID: actor.ID, Request: req, Automatic: w.Automatic, JoinedAt: now, Expires: cmp.Or(w.Expires, last), MayMoveLater: estimate.MayMoveLater}
	if w.Expires <= now || w.Expires > last {
		return nil, models.InvalidField("expires", "choose a time between now and the booking's latest start")
	}
	return &w, nil
}

// Wait puts a request at the end of the waiting list. Asking again for the same changes its terms, and keeps its place.
func (s *Service) Wait(ctx context.Context, actor models.Actor, asked models.Wait) (*models.Wait, error) {
	w, err := s.QuoteWait(ctx, actor, asked)
	if err != nil {
		return nil, err
	}
	return w, s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		open, err := tx.WaitsOf(ctx, actor.ID, models.Forever)
		if err != nil {
			return err
		}
		for _, other := range open {
			if asksTheSame(other.Request, w.Request) {
				w.ID, w.JoinedAt = other.ID, other.JoinedAt
			}
		}
		if w.ID == 0 && len(open) >= models.MaxWaits {
			return models.Conflict("you are waiting for " + models.Count(len(open), "booking") + ", which is the most; withdraw one first")
		}
		if err := record.AllowStoring(ctx, tx, actor, record.RowsSize+(&models.Booking{Details: w.Request.Details}).Text().Size()); err != nil {
			return err
		}
		if err := tx.SaveWait(ctx, w); err != nil {
			return err
		}
		return tx.WakeDuty(ctx, models.DutyReplace, tx.Now)
	})
}

// asksTheSame compares requests as they are stored, whatever they may cost.
func asksTheSame(a, b models.Request) bool {
	a.MaxCost, b.MaxCost = nil, nil
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

// Waits gives the actor's open entries, and then those that closed lately.
func (s *Service) Waits(ctx context.Context, actor models.Actor) ([]models.Wait, error) {
	if actor.ID == 0 {
		return nil, models.ErrUnauthenticated
	}
	waits, err := s.store.WaitsOf(ctx, actor.ID, s.calendar.Now().Add(-waitsKept))
	if err != nil {
		return nil, err
	}
	return withinScope(ctx, s.store, actor, waits)
}

// withinScope leaves out other communities' entries, for a token that is kept to one.
func withinScope(ctx context.Context, st *store.Store, actor models.Actor, waits []models.Wait) ([]models.Wait, error) {
	if actor.Proof.CommunityID == 0 {
		return waits, nil
	}
	contracts, err := st.ContractsOf(ctx, actor.Proof.CommunityID)
	return slices.DeleteFunc(waits, func(w models.Wait) bool {
		return !slices.ContainsFunc(contracts, func(c models.Contract) bool { return c.Name == w.Request.Contract })
	}), err
}

// WithdrawWait takes one of the actor's entries off the list.
func (s *Service) WithdrawWait(ctx context.Context, actor models.Actor, id models.ID) (w *models.Wait, err error) {
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		if w, err = openWait(ctx, tx.Store, actor, id); err != nil {
			return err
		}
		w.Outcome, w.ClosedAt = models.WaitWithdrawn, tx.Now
		if err := tx.SaveWait(ctx, w); err != nil {
			return err
		}
		return tx.WakeDuty(ctx, models.DutyReplace, tx.Now)
	})
	return w, err
}

// BookWait books one of the actor's entries, for at most what they were told that it costs.
func (s *Service) BookWait(ctx context.Context, actor models.Actor, id models.ID) (*models.Booking, error) {
	w, err := openWait(ctx, s.store, actor, id)
	if err != nil {
		return nil, err
	}
	if w.ToldAt != 0 {
		w.Request.MaxCost = &w.Cost
	}
	b, err := s.bookWait(ctx, actor, w, 0)
	if errors.Is(err, quote.ErrNoRoom) {
		err = models.Conflict("it does not fit now, at that price; you keep your place on the list")
	}
	return b, err
}

// bookWait makes the booking and closes the entry, in one transaction, or gives quote.ErrNoRoom. Only Berth gives a time to book it from.
func (s *Service) bookWait(ctx context.Context, owner models.Actor, w *models.Wait, from models.Time) (booked *models.Booking, _ error) {
	err := s.calendar.Decide(ctx, func(ctx context.Context, view *calendar.View) error {
		trial := quote.NewTrial(view)
		if _, err := trial.Try(ctx, owner, restOf(view, w.Request), from); err != nil {
			return err
		}
		return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
			stored, err := openWait(ctx, tx.Store, owner, w.ID)
			if err != nil {
				return err
			}
			decisions, err := record.Check(ctx, tx, view, trial.Plan())
			if err != nil {
				return err
			}
			booked = decisions[0].Booking()
			if booked.MayMoveLater && !stored.MayMoveLater {
				booked.MayMoveLater = false
				booked.Warnings = slices.DeleteFunc(booked.Warnings, func(warning string) bool { return warning == models.MayMoveLaterText })
			}
			if from != 0 && w.Request.Start != 0 && booked.Start != w.Request.Start {
				booked.ExcuseOwner()
			}
			if err := record.Book(ctx, tx, decisions[0], booked, nil); err != nil {
				return err
			}
			stored.Outcome, stored.ClosedAt, stored.BookingID = models.WaitBooked, tx.Now, booked.ID
			if err := tx.SaveWait(ctx, stored); err != nil {
				return err
			}
			return tx.Log(ctx, cameFromList(tx, booked, from != 0))
		})
	})
	return booked, err
}

// cameFromList tells the owner of a booking that Berth made for them. It counts as their own doing, which alone would not be new to them.
func cameFromList(tx *calendar.Tx, b *models.Booking, byBerth bool) models.Event {
	came := record.Event(tx, models.System(), b, "It came from the waiting list", "", models.Span{})
	switch {
	case byBerth && b.State == models.Pending:
		came.What += ", and holds its place while it waits for approval from " + quote.Awaited(b.Approvals)
		return came.Telling(models.NoticeSlotFreed)
	case byBerth:
		return came.Telling(models.NoticeConfirmed)
	}
	return came
}

func openWait(ctx context.Context, st *store.Store, actor models.Actor, id models.ID) (*models.Wait, error) {
	if actor.ID == 0 {
		return nil, models.ErrUnauthenticated
	}
	w, err := st.Wait(ctx, id)
	if err != nil {
		return nil, err
	}
	switch reached, err := withinScope(ctx, st, actor, []models.Wait{*w}); {
	case err != nil:
		return nil, err
	case w.PersonID != actor.ID || len(reached) == 0:
		return nil, models.ErrNotFound
	case w.Outcome != "":
		return nil, models.Conflict("that entry is no longer on the list: it is " + string(w.Outcome))
	}
	return w, nil
}

// Tidy deletes the entries that are no longer shown.
func (s *Service) Tidy(ctx context.Context) error {
	return s.store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteWaitsClosed(ctx, s.calendar.Now().Add(-waitsKept)) })
}
