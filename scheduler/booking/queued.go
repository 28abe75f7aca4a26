package booking

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// enqueue takes a new booking's time away again, and puts it in the queue of the site that had room first. Its price stays set aside.
func (q *quoter) enqueue(b *models.Booking, offer models.Offer) {
	b.Queue = &models.Queueing{Preemptible: q.Preemptible, EndIfPreempted: q.EndIfPreempted, Profile: q.Profile.Or(q.recipe.Profile)}
	if !q.endless {
		b.Queue.Length = q.Duration
	}
	b.Queue.MaxHourly = new(pricing.Hourly(offer.Cost, q.Duration))
	if len(offer.Seating) > 0 {
		site := q.snapshot.Inventory.SiteNamed(offer.Seating[0].Part.Site)
		// Whether a job gives way is for its tier's settings at the site to say.
		b.Queue.SiteID, b.Queue.AsJob = site.ID, site.Driver.Reserves() && q.WhyNotOneJob(q.snapshot.Inventory, site) == ""
		b.Queue.Preemptible = b.Queue.Preemptible && !site.Driver.Reserves()
	}
	// Best effort is promised nothing.
	if b.Span, b.Guarantees = models.SpanOf(0, q.Duration), (models.Guarantees{}); b.State == models.Confirmed {
		b.State = models.Queued
	}
}

// Waiter plans one queued booking, or others like it, on one snapshot.
type Waiter struct{ q *quoter }

// NewWaiter reads a queued booking's terms. A part that names no site may go to its queue's, or to those that are also open.
// The error is models.Invalid if the booking can no longer be had at all.
func NewWaiter(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, b *models.Booking, also func(site models.ID) bool) (*Waiter, error) {
	return new(Waiters).For(ctx, st, snapshot, now, b, also)
}

// Waiters reads each member's terms only once, for many bookings. They may grow stale, so it is not for use under the lock.
type Waiters struct{ payers map[[2]models.ID]payer }

// For is NewWaiter.
func (ws *Waiters) For(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, b *models.Booking, also func(site models.ID) bool) (*Waiter, error) {
	if ws.payers == nil {
		ws.payers = map[[2]models.ID]payer{}
	}
	key := [2]models.ID{b.OwnerID, b.ContractID}
	if _, known := ws.payers[key]; !known {
		p, err := payerOf(ctx, st, b)
		if err != nil {
			return nil, err
		}
		ws.payers[key] = p
	}
	o := ws.payers[key].reorder(b)
	if b.Window.End != 0 && now.Add(b.Length()) > b.Window.End {
		return nil, models.InvalidField("window", "its nodes could not be claimed within its window")
	}
	o.Window = models.Span{Start: now, End: models.Forever}
	o.within = func(site *models.Site) bool {
		return site.ID == b.Queue.SiteID || also(site.ID) && (!site.Driver.Reserves() || b.Claiming != nil && b.Claiming.HadTime)
	}
	q, err := newQuoter(snapshot, now, o)
	return &Waiter{q}, err
}

// Demand is the booking as the planner sees it, with some length.
func (w *Waiter) Demand(length models.Seconds) plan.Demand {
	demand := w.q.demand
	demand.Length = length
	return demand
}

// Start gives a queued booking its time and its hosts, as soon as the sites can deliver. If it cannot be had
// now, the error is a *models.Refusal. One that can never be had again is cancelled. It does not check who is asking.
func (s *Service) Start(ctx context.Context, id models.ID, also func(site models.ID) bool) error {
	return s.start(ctx, id, also, nil)
}

func (s *Service) start(ctx context.Context, id models.ID, also func(site models.ID) bool, given *Allotment) error {
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, id)
		if err != nil || b.State != models.Queued {
			return err
		}
		w, err := NewWaiter(ctx, tx.Store, tx.Snapshot(), tx.Now, b, also)
		if invalid, never := errors.AsType[models.Invalid](err); never {
			return Move(ctx, tx, models.System(), b, lifecycle.Move{To: models.Cancelled, Why: "It can no longer be had: " + invalid[0].Message})
		} else if err != nil {
			return err
		}
		offer, edit, err := w.placeNow(given)
		if err != nil {
			return err
		}
		b.State = models.Confirmed
		what := leaveQueue(b, given)
		return cmp.Or(retime(ctx, tx, b, offer, edit), save(ctx, tx, b), tx.Log(ctx, event(tx, models.System(), b, what, b.State, b.Span).Telling(models.NoticeConfirmed)))
	})
}

// Raise puts a queued booking before all that have not been raised, or takes that back. It is for the operators of its queue's site.
func (s *Service) Raise(ctx context.Context, actor models.Actor, id models.ID, raised bool) error {
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := visible(ctx, tx.Store, actor, id)
		switch {
		case err != nil:
			return err
		case !actor.IsOperator() && (b.Queue == nil || !actor.Operates(b.Queue.SiteID)):
			return fmt.Errorf("%w: only an operator can change a booking's priority", models.ErrForbidden)
		case b.State != models.Queued:
			return models.Conflict("this booking is not waiting in a queue")
		case b.Queue.Raised == raised:
			return nil
		}
		b.Queue.Raised = raised
		what := map[bool]string{true: "Raised its priority", false: "Gave it its ordinary priority again"}[raised]
		return cmp.Or(save(ctx, tx, b), schedule(ctx, tx, b), tx.Log(ctx, event(tx, actor, b, what, "", models.Span{})))
	})
}

// requeue has a booking wait again, for its whole length. What it has had stays as a record of its own, with its holds and its charge.
func requeue(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	queue := *b.Queue
	if b.StartedAt != 0 {
		run, err := archive(ctx, tx, b)
		if err != nil {
			return err
		}
		queue.Preemptions, queue.Spent = queue.Preemptions+1, queue.Spent+run.Cost
	} else if err := cmp.Or(free(ctx, tx, b, 0), tx.ForgetRun(ctx, b.ID)); err != nil {
		return err
	}
	b.Parts, queue.Allocated = rejoined(b), nil
	if b.Claiming != nil {
		b.Claiming.Placeholders = nil // They were stopped with its work.
	}
	// Sites know work by its UID, and calendar apps keep the old one for the run that it had.
	b.State, b.Outcome, b.Reason, b.Queue, b.UID = models.Queued, "", "", &queue, rand.Text()
	b.Span, b.StartedAt, b.WantedUntil, b.Delivery, b.Moved = models.SpanOf(0, cmp.Or(queue.Length, models.Stint)), 0, 0, nil, nil
	// Its price is set aside again when it starts, if the budget then has it.
	return cmp.Or(reprice(ctx, tx, b, 0), tx.DeleteSessionKeys(ctx, b.ID), save(ctx, tx, b), schedule(ctx, tx, b),
		tx.Log(ctx, event(tx, models.System(), b, "Queued again", b.State, models.Span{})))
}

func archive(ctx context.Context, tx *calendar.Tx, b *models.Booking) (*models.Booking, error) {
	run := *b
	run.ID, run.RunOf, run.IdempotencyKey, run.Cost, run.Holds, run.Counted = 0, b.ID, "", 0, nil, nil
	run.Queue = &models.Queueing{SiteID: b.Queue.SiteID, Length: b.Queue.Length, Profile: b.Queue.Profile, Allocated: b.Queue.Allocated}
	if err := tx.AddBooking(ctx, &run); err != nil {
		return nil, err
	}
	var holds []models.Hold
	for _, h := range b.Holds {
		h.ID, h.BookingID = 0, run.ID
		holds = append(holds, h)
	}
	err := cmp.Or(apply(ctx, tx, b, models.Edit{Drop: b.Holds}), apply(ctx, tx, &run, models.Edit{Put: holds}),
		reprice(ctx, tx, &run, b.Cost), tx.HandOverRun(ctx, b.ID, run.ID))
	return &run, cmp.Or(err, Move(ctx, tx, models.System(), &run, lifecycle.Move{To: models.Preempted}))
}
