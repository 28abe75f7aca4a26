package booking

import (
	"context"
	"errors"
	"math"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// maxAttempts bounds how often several bookings are planned again, because another took their room before the lock was had.
const maxAttempts = 3

// retried makes something that is planned outside the lock, unless an earlier request with the same key has.
func retried(earlier, attempt func() (models.ID, error)) (models.ID, error) {
	id, err := earlier()
	for n := 1; id == 0 && err == nil; n++ {
		if id, err = attempt(); err != nil {
			// A repeat may have been refused for the room that its twin has just taken.
			if id, _ = earlier(); id != 0 || errors.Is(err, errNoRoom) && n < maxAttempts {
				err = nil
			}
		}
	}
	if errors.Is(err, errNoRoom) {
		err = models.Conflict("others keep booking the room that this would have; try again")
	}
	return id, err
}

// batch places several orders, each on the calendar and the budget as those before it have left them.
// Under the lock it books them. Otherwise it tries them on a snapshot of its own, and writes nothing.
type batch struct {
	store    *store.Store
	snapshot *plan.Snapshot
	now      models.Time
	// tx is nil for a trial.
	tx *calendar.Tx

	last      *order
	contracts map[models.ID]*models.Contract
	// lastID numbers a trial's bookings and holds, far from any that are stored.
	lastID models.ID
}

func (s *Service) trial(ctx context.Context) (*batch, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	return &batch{store: s.store, snapshot: snapshot, now: s.calendar.Now(), contracts: map[models.ID]*models.Contract{}, lastID: math.MaxInt64 / 2}, err
}

func batchIn(tx *calendar.Tx) *batch {
	return &batch{store: tx.Store, snapshot: tx.Snapshot(), now: tx.Now, tx: tx, contracts: map[models.ID]*models.Contract{}}
}

// quoter reads the terms once, unless renewals make them depend on the start.
func (b *batch) quoter(ctx context.Context, o order, from models.Time) (*quoter, error) {
	if b.last != nil && b.last.contract.RenewalID == 0 && !b.last.renewed {
		o.community, o.terms = b.last.community, b.last.terms
		return newQuoter(b.snapshot, b.now, o)
	}
	if err := o.lookUp(ctx, b.store, max(b.now, from)); err != nil {
		return nil, err
	}
	if b.contracts[o.contract.ID] == nil {
		b.contracts[o.contract.ID] = o.contract
	}
	o.contract, b.last = b.contracts[o.contract.ID], &o
	return newQuoter(b.snapshot, b.now, o)
}

// quoterOf is quoter for a request of another payer than the last.
func (b *batch) quoterOf(ctx context.Context, actor models.Actor, req models.Request) (*quoter, error) {
	o, err := newOrder(actor, req, b.now)
	if err != nil {
		return nil, err
	}
	b.last = nil
	return b.quoter(ctx, o, 0)
}

// try takes an order's earliest offer from a time on, and gives it with its holds, or errNoRoom.
func (b *batch) try(q *quoter, from models.Time) (_ models.Offer, holds []models.Hold, _ error) {
	first, last := q.starts()
	offer, edit, err := q.place(max(first, from), last)
	if err != nil {
		return offer, nil, err
	}
	q.contract.Committed += offer.Cost
	if offer.Victims != nil {
		b.snapshot = b.snapshot.Without(offer.Victims, b.now)
		_, edit, _ = b.snapshot.Place(q.demand, offer.Start) // The victims were chosen so that it fits.
	}
	b.lastID++
	use := q.use(&offer)
	use.BookingID, use.CommunityID, use.PersonID, use.ContractID = b.lastID, q.community.ID, q.owner, q.contract.ID
	if q.Queued {
		edit, use.Span = models.Edit{}, models.SpanOf(0, q.Duration)
	}
	return offer, b.suppose(edit, &use), nil
}

// suppose gives a booking the holds of an edit and a use, on a trial's snapshot. It gives the new holds.
func (b *batch) suppose(edit models.Edit, use *models.Use) (holds []models.Hold) {
	for i := range edit.Put {
		if h := &edit.Put[i]; h.ID == 0 {
			b.lastID++
			if h.ID = b.lastID; h.BookingID == 0 {
				h.BookingID, holds = use.BookingID, append(holds, *h)
			}
		}
	}
	edit.Count = use
	b.snapshot = b.snapshot.Apply(edit)
	return holds
}

// book is try under the lock. It fills in and stores the booking.
func (b *batch) book(ctx context.Context, q *quoter, from models.Time, booking *models.Booking) error {
	booking.OwnerID, booking.Owner = q.owner, q.asker.Person
	err := q.book(ctx, b.tx, booking, from)
	q.contract.Committed, b.snapshot = q.contract.Committed+booking.Cost, b.tx.Snapshot()
	return err
}
