package runner

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

func (v *visit) move(ctx context.Context, move lifecycle.Move) error {
	return v.change(ctx, &move, func(tx *calendar.Tx, b *models.Booking) error { return record.Move(ctx, tx, models.System(), b, move) })
}

// write makes a change if the booking is still as it was when that was decided.
// Either way the visit goes on with the booking as it now is. The function may be run again.
func (v *visit) write(ctx context.Context, do func(*calendar.Tx, *models.Booking) error) error {
	return v.change(ctx, nil, do)
}

func (v *visit) change(ctx context.Context, move *lifecycle.Move, do func(*calendar.Tx, *models.Booking) error) error {
	c := &change{move: move, record: func(tx *calendar.Tx, b *models.Booking) error {
		v.stampReady(b)
		return do(tx, b)
	}}
	if err := v.await(ctx, c); err != nil {
		return err
	}
	v.hostsAreClear = v.hostsAreClear && c.recorded && c.current.Moved == nil
	v.removedStep = c.recorded && c.current.State.Final()
	v.booking, v.view, v.siteError = c.current, c.view, nil
	return nil
}

// await has a change recorded under the visit's lease.
func (v *visit) await(ctx context.Context, c *change) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.lease, c.decidedOn = v.lease, v.booking
	v.aside(func() { v.submit(ctx, c) })
	return c.err
}
