package record

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// pinBlock keeps a block on the hosts that its seats name. The planner would otherwise re-seat it without them.
func pinBlock(ctx context.Context, tx *calendar.Tx, block *models.Booking) error {
	var loose []models.Hold
	for _, h := range block.Current() {
		if h.PoolID == 0 && !h.Pinned {
			loose = append(loose, h)
		}
	}
	return apply(ctx, tx, block, Pinning(loose))
}

// enterBlock is for a seat that has just been booked.
func enterBlock(ctx context.Context, tx *calendar.Tx, seat *models.Booking) error {
	block, err := tx.BookingWithHolds(ctx, seat.Inside)
	if err != nil {
		return err
	}
	return pinBlock(ctx, tx, block)
}

// takeSeatsAlong is for any booking that has just been given another time or other hosts.
func takeSeatsAlong(ctx context.Context, tx *calendar.Tx, block *models.Booking, former models.Span) error {
	if !block.IsBlock() {
		return nil
	}
	seats, err := tx.OpenSeats(ctx, block.ID)
	if err != nil || len(seats) == 0 {
		return err
	}
	if err := pinBlock(ctx, tx, block); err != nil {
		return err
	}
	changes, err := quote.Follow(ctx, tx.View(), block, former, seats)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if err := follow(ctx, tx, change); err != nil {
			return err
		}
	}
	return nil
}

func follow(ctx context.Context, tx *calendar.Tx, change quote.SeatChange) error {
	seat, former := change.Seat, change.Seat.Span
	if change.Decision == nil {
		return turnOut(ctx, tx, seat, "Its block was changed, and no longer has a place for it")
	}
	if err := Retime(ctx, tx, seat, change.Offer, change.Edit); err != nil {
		return err
	}
	line := Event(tx, models.System(), seat, "Given other hosts, with its block", "", models.Span{})
	if seat.Span != former {
		line = Event(tx, models.System(), seat, describeChange(former, seat.Span)+", with its block", "", seat.Span).Telling(models.NoticeMoved)
	}
	return Revised(ctx, tx, seat, line)
}

// endSeats ends all that would outlive a block which is ending.
func endSeats(ctx context.Context, tx *calendar.Tx, block *models.Booking) error {
	seats, err := tx.OpenSeats(ctx, block.ID)
	for i := range seats {
		if seat := &seats[i]; err == nil && seat.End > tx.Now {
			err = turnOut(ctx, tx, seat, "Its block has ended early, or was called off")
		}
	}
	return err
}

func turnOut(ctx context.Context, tx *calendar.Tx, seat *models.Booking, why string) error {
	if err := callOff(ctx, tx, models.System(), seat, why); err != nil || !seat.State.Final() {
		return err
	}
	return tellDependants(ctx, tx, models.System(), seat)
}
