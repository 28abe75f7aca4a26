package quote

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Waiter plans one queued booking, or others like it, on one snapshot.
type Waiter struct{ Q *Quoter }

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
	o.Within = func(site *models.Site) bool {
		return site.ID == b.Queue.SiteID || also(site.ID) && (!site.Driver.HasOwnQueue() || b.Claiming != nil && b.Claiming.HadTime)
	}
	q, err := NewQuoter(snapshot, now, o)
	return &Waiter{q}, err
}

// Demand is the booking as the planner sees it, with some length.
func (w *Waiter) Demand(length models.Seconds) plan.Demand {
	demand := w.Q.Demand
	demand.Length = length
	return demand
}

// Allotment is the hosts that joint allocation has chosen for a queued booking, and how it did.
type Allotment struct {
	Shares []plan.Share
	models.Allocated
}

// CouldStartOn reports whether StartOn would succeed on the waiter's snapshot, for the booking that the waiter was made from.
func (w *Waiter) CouldStartOn(shares []plan.Share) bool {
	_, _, err := w.PlaceNow(&Allotment{Shares: shares})
	return err == nil
}

// PlaceNow plans the booking for as soon as the sites can deliver, on the given hosts if there are any.
func (w *Waiter) PlaceNow(given *Allotment) (models.Offer, models.Edit, error) {
	q := *w.Q
	if given != nil {
		var open bool
		if q.Demand, q.Parts, open = q.Demand.On(given.Shares); !open {
			return models.Offer{}, models.Edit{}, &models.Refusal{}
		}
	}
	q.Start, q.Window = q.Snapshot.Prompt(q.Demand), models.Span{}
	offer, edit, err := q.Place(q.Starts())
	if errors.Is(err, ErrNoRoom) {
		fit, fits := q.fit(q.Start, q.Start)
		err = &models.Refusal{Shortages: q.brokenRules(fit, fits, q.Start)}
	}
	return offer, edit, err
}
