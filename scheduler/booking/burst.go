package booking

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// burst spares a run of bookings, as a script makes them, from reading the same
// terms each time. Terms change only under the calendar lock, so they still hold
// if the one change since they were read is the booking that they were read for.
type burst struct{ last atomic.Pointer[placedOrder] }

type placedOrder struct {
	quote.Order
	version int64
}

// lookUp does what order.lookUp does.
func (b *burst) lookUp(ctx context.Context, tx *calendar.Tx, o *quote.Order, from models.Time) error {
	last := b.last.Load()
	if last == nil || last.version+1 != tx.Version() || !last.samePayer(o) {
		return o.LookUp(ctx, tx.Store, from)
	}
	o.BookedFor, o.Terms = last.BookedFor, last.Terms
	return nil
}

func (p *placedOrder) samePayer(o *quote.Order) bool {
	return p.Owner == o.Owner && slices.Equal(p.Asker.Grants, o.Asker.Grants) &&
		p.Community == o.Community && p.Contract == o.Contract
}

// remember takes a booking that has been committed. Which of a contract and its
// renewals pays depends on the start, so those are not kept.
func (b *burst) remember(o quote.Order, booked *models.Booking, version int64) {
	if o.PaidBy.RenewalID == 0 && !o.Renewed {
		o.PaidBy = new(booked.Contract)
		b.last.Store(&placedOrder{o, version})
	}
}
