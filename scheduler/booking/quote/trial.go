package quote

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Trial places several orders, each on the calendar and the budget as those before it have left them.
// Under the lock it books them. Otherwise it tries them on a snapshot of its own, and writes nothing.
type Trial struct {
	Store    *store.Store
	Snapshot *plan.Snapshot
	Now      models.Time
	// Tx is nil for a trial.
	Tx *calendar.Tx

	last      *Order
	Contracts map[models.ID]*models.Contract
	// LastID numbers a trial's bookings and holds, far from any that are stored.
	LastID models.ID
}

// Quoter reads the terms once, unless renewals make them depend on the start.
func (b *Trial) Quoter(ctx context.Context, o Order, from models.Time) (*Quoter, error) {
	if b.last != nil && b.last.PaidBy.RenewalID == 0 && !b.last.Renewed {
		o.BookedFor, o.Terms = b.last.BookedFor, b.last.Terms
		return NewQuoter(b.Snapshot, b.Now, o)
	}
	if err := o.LookUp(ctx, b.Store, max(b.Now, from)); err != nil {
		return nil, err
	}
	if b.Contracts[o.PaidBy.ID] == nil {
		b.Contracts[o.PaidBy.ID] = o.PaidBy
	}
	o.PaidBy, b.last = b.Contracts[o.PaidBy.ID], &o
	return NewQuoter(b.Snapshot, b.Now, o)
}

// QuoterOf is quoter for a request of another payer than the last.
func (b *Trial) QuoterOf(ctx context.Context, actor models.Actor, req models.Request) (*Quoter, error) {
	o, err := NewOrder(actor, req, b.Now)
	if err != nil {
		return nil, err
	}
	b.last = nil
	return b.Quoter(ctx, o, 0)
}

// Try takes an order's earliest offer from a time on, and gives it with its holds, or errNoRoom.
func (b *Trial) Try(q *Quoter, from models.Time) (_ models.Offer, holds []models.Hold, _ error) {
	first, last := q.Starts()
	offer, edit, err := q.Place(max(first, from), last)
	if err != nil {
		return offer, nil, err
	}
	q.PaidBy.Committed += offer.Cost
	if offer.Victims != nil {
		b.Snapshot = b.Snapshot.Without(offer.Victims, b.Now)
		_, edit, _ = b.Snapshot.Place(q.Demand, offer.Start) // The victims were chosen so that it fits.
	}
	b.LastID++
	use := q.use(&offer)
	use.BookingID, use.CommunityID, use.PersonID, use.ContractID = b.LastID, q.BookedFor.ID, q.Owner, q.PaidBy.ID
	if q.Queued {
		edit, use.Span = models.Edit{}, models.SpanOf(0, q.Duration)
	}
	return offer, b.Suppose(edit, &use), nil
}

// Suppose gives a booking the holds of an edit and a use, on a trial's snapshot. It gives the new holds.
func (b *Trial) Suppose(edit models.Edit, use *models.Use) (holds []models.Hold) {
	for i := range edit.Put {
		if h := &edit.Put[i]; h.ID == 0 {
			b.LastID++
			if h.ID = b.LastID; h.BookingID == 0 {
				h.BookingID, holds = use.BookingID, append(holds, *h)
			}
		}
	}
	edit.Count = use
	b.Snapshot = b.Snapshot.Apply(edit)
	return holds
}
