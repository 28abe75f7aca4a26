package runner

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// change is what a visit asks to have recorded, with the answer.
type change struct {
	lease *lease
	// decidedOn is the booking as the visit saw it. If that has changed since, nothing is recorded, unless regardless is set.
	decidedOn  *models.Booking
	regardless bool
	record     func(*calendar.Tx, *models.Booking) error
	// move is set if that is all that record does.
	move *lifecycle.Move

	// current is the booking afterwards, and view the calendar.
	current  *models.Booking
	view     *view
	recorded bool
	err      error
}

// submit has a change recorded in one transaction with the others that are waiting.
func (r *Runner) submit(ctx context.Context, c *change) {
	r.changes.do(c.decidedOn.OwnerID, c, func() { r.pause(0) }, func(changes []*change) {
		slices.SortFunc(changes, func(a, b *change) int { return cmp.Compare(a.decidedOn.ID, b.decidedOn.ID) })
		r.commit(context.WithoutCancel(ctx), changes)
	})
}

// commit answers each change. One that fails takes no other with it.
func (r *Runner) commit(ctx context.Context, changes []*change) {
	err := recovered(func() error {
		return r.Calendar.Commit(ctx, func(tx *calendar.Tx) error { return recordAll(ctx, tx, changes) })
	})
	if err != nil && len(changes) > 1 {
		r.commit(ctx, changes[:len(changes)/2])
		r.commit(ctx, changes[len(changes)/2:])
		return
	}
	// Without a view, each visit takes its own.
	after, _ := r.look(ctx)
	for _, c := range changes {
		c.view, c.err = after, cmp.Or(err, c.err)
	}
}

// recordAll checks the leases and reads the bookings with a query or two, however many there are.
func recordAll(ctx context.Context, tx *calendar.Tx, changes []*change) error {
	steps, ids := make([]*models.Step, len(changes)), make([]models.ID, len(changes))
	for i, c := range changes {
		steps[i], ids[i] = c.lease.step, c.decidedOn.ID
	}
	held, err := tx.HoldLeases(ctx, steps, tx.Now.Add(leaseLength))
	if err != nil {
		return err
	}
	bookings, err := tx.BookingsWithHolds(ctx, ids)
	if err != nil {
		return err
	}
	for _, c := range changes {
		c.current, c.recorded, c.err = bookings[c.decidedOn.ID], false, nil
		if !c.lease.isAmong(held) {
			c.err = errStale
			continue
		}
		if c.current == nil {
			if c.current, err = tx.BookingWithHolds(ctx, c.decidedOn.ID); err != nil {
				return err
			}
		}
		if !c.regardless && !sameRevision(c.current, c.decidedOn) {
			continue
		}
		alone := c.move != nil && record.MovesAlone(c.current, *c.move)
		if err := c.record(tx, c.current); err != nil {
			return err
		}
		c.recorded = true
		if !alone {
			clear(bookings) // It may have changed any of them, so the rest are read again.
		}
	}
	return nil
}

// sameRevision compares the holds too, since re-seating changes them and not the sequence.
func sameRevision(a, b *models.Booking) bool {
	return a.Sequence == b.Sequence && reflect.DeepEqual(a.Holds, b.Holds)
}

// recovered turns a panic into an error, so that one booking's fault does not end the worker.
func recovered(do func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a fault in Berth: %v\n%s", fault, debug.Stack())
		}
	}()
	return do()
}
