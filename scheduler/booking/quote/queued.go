package quote

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// Waiter plans one queued booking, or others like it, on one snapshot.
type Waiter struct{ q *Quoter }

// NewWaiter reads a queued booking's terms. A part that names no site may go to its queue's, or to those that are also open.
// The error is models.Invalid if the booking can no longer be had at all.
func NewWaiter(ctx context.Context, view View, b *models.Booking, also func(site models.ID) bool) (*Waiter, error) {
	o, err := orderOf(ctx, view, b)
	if err != nil {
		return nil, err
	}
	now := view.Now()
	if b.Window.End != 0 && now.Add(b.Length()) > b.Window.End {
		return nil, models.InvalidField("window", "its nodes could not be claimed within its window")
	}
	o.Window = models.Span{Start: now, End: models.Forever}
	o.within = func(site *models.Site) bool {
		return site.ID == b.Queue.SiteID || also(site.ID) && (!site.Driver.HasOwnQueue() || b.Claiming != nil && b.Claiming.HadTime)
	}
	q, err := newQuoter(view.Snapshot(), now, o)
	return &Waiter{q}, err
}

// Demand is the booking as the planner sees it, with some length.
func (w *Waiter) Demand(length models.Seconds) plan.Demand {
	demand := w.q.demand
	demand.Length = length
	return demand
}

// Allotment is the hosts that joint allocation has chosen for a queued booking, and how it did.
type Allotment struct {
	Shares []plan.Share
	models.Allocated
}

// CouldStartOn reports whether StartOn would succeed on the waiter's snapshot, for the booking that the waiter was made from.
func (w *Waiter) CouldStartOn(given Allotment) bool {
	_, _, err := w.PlaceNow(&given)
	return err == nil
}

// PlaceNow plans the booking for as soon as the sites can deliver, on the given hosts if there are any.
func (w *Waiter) PlaceNow(given *Allotment) (models.Offer, models.Edit, error) {
	q := *w.q
	if given != nil {
		var open bool
		if q, open = w.on(given); !open {
			return models.Offer{}, models.Edit{}, &models.Refusal{}
		}
	}
	q.Start, q.Window = q.snapshot.Prompt(q.demand), models.Span{}
	offer, edit, err := q.place(q.starts())
	if errors.Is(err, ErrNoRoom) {
		fit, fits := q.fit(q.Start, q.Start)
		err = &models.Refusal{Shortages: q.brokenRules(fit, fits, q.Start)}
	}
	return offer, edit, err
}

// on gives the quoter for some hosts, and for as long as the booking is expected to need on them.
func (w *Waiter) on(given *Allotment) (q Quoter, open bool) {
	q = *w.q
	if held := q.changing.HeldFor(given.Stretch); held > q.Duration {
		o := q.Order
		o.Duration, o.paidFor = held, q.Duration
		longer, err := newQuoter(q.snapshot, q.now, o)
		if err != nil {
			return q, false
		}
		q = *longer
	}
	q.demand, q.Parts, open = q.demand.On(given.Shares)
	return q, open
}

// enqueue takes a new booking's time away again, and puts it in the queue of the site that had room first. Its price stays set aside.
func (q *Quoter) enqueue(b *models.Booking, offer *models.Offer) {
	b.Parts = q.Parts
	b.Queue = &models.Queueing{Preemptible: q.Preemptible, EndIfPreempted: q.EndIfPreempted, Profile: q.Profile.Or(q.recipe.Profile)}
	if !q.endless {
		b.Queue.Length = q.Duration
	}
	b.Queue.MaxHourly = new(pricing.Hourly(offer.Cost, q.Duration))
	if len(offer.Seating) > 0 {
		site := q.snapshot.Inventory.SiteNamed(offer.Seating[0].Part.Site)
		// Whether a job gives way is for its tier's settings at the site to say.
		b.Queue.SiteID, b.Queue.AsJob = site.ID, site.Driver.HasOwnQueue() && q.WhyNotOneJob(q.snapshot.Inventory, site) == ""
		b.Queue.Preemptible = b.Queue.Preemptible && !site.Driver.HasOwnQueue()
	}
	// Best effort is promised nothing.
	b.Span, b.Guarantees = models.SpanOf(0, q.Duration), models.Guarantees{}
	if b.State == models.Confirmed {
		b.State = models.Queued
	}
}
