package maintenance

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// movesPerTurn keeps each hold on the calendar lock short.
const movesPerTurn = 20

// committer runs one turn under the calendar lock. It may run it again.
type committer func(context.Context, func(*calendar.Tx) error) error

// turn makes some moves for maintenance as it then is, and gives those that it could make.
type turn func(*calendar.Tx, models.Maintenance) (outcome, error)

// carryOut records a decision's moves. Each is checked against the calendar as it then is, and left out if it is no longer possible or needed.
func (d *decision) carryOut(ctx context.Context, commit committer, maintenance models.ID) (done outcome, _ error) {
	var turns []turn
	for some := range slices.Chunk(d.unpinned, movesPerTurn) {
		turns = append(turns, func(tx *calendar.Tx, m models.Maintenance) (outcome, error) { return reseatUnpinned(ctx, tx, m, some) })
	}
	for some := range slices.Chunk(d.pinned, movesPerTurn) {
		turns = append(turns, func(tx *calendar.Tx, m models.Maintenance) (outcome, error) { return reseatPinned(ctx, tx, m, some) })
	}
	for some := range slices.Chunk(d.steps, movesPerTurn) {
		turns = append(turns, func(tx *calendar.Tx, m models.Maintenance) (outcome, error) { return takeSteps(ctx, tx, m, some) })
	}
	for _, take := range turns {
		var made outcome
		err := commit(ctx, func(tx *calendar.Tx) error {
			m, err := tx.Maintenance(ctx, maintenance)
			if err == nil {
				made, err = take(tx, *m)
			}
			return err
		})
		if errors.Is(err, models.ErrNotFound) {
			break // It has just been called off.
		}
		if err != nil {
			return done, err
		}
		done.reseated, done.moved = append(done.reseated, made.reseated...), append(done.moved, made.moved...)
	}
	slices.Sort(done.reseated)
	return done, nil
}

func reseatUnpinned(ctx context.Context, tx *calendar.Tx, m models.Maintenance, bookings []models.ID) (outcome, error) {
	return reseating(ctx, tx, m, func() error {
		edit, _ := tx.Snapshot().RescueSome(hostsToCome(m, tx.Now), bookings)
		return tx.Apply(ctx, edit)
	})
}

func reseatPinned(ctx context.Context, tx *calendar.Tx, m models.Maintenance, bookings []models.ID) (outcome, error) {
	return reseating(ctx, tx, m, func() error {
		for _, id := range bookings {
			if _, err := record.Reseat(ctx, tx, id, m.Hosts); err != nil {
				return err
			}
		}
		return nil
	})
}

// reseating tells all that reseat gets out of the way, since giving one booking other hosts may give them to its neighbours too.
func reseating(ctx context.Context, tx *calendar.Tx, m models.Maintenance, reseat func() error) (done outcome, _ error) {
	before := inTheWay(tx.Snapshot(), tx.Now, m)
	if err := reseat(); err != nil {
		return done, err
	}
	done.reseated = without(before, inTheWay(tx.Snapshot(), tx.Now, m))
	news := models.NewEvent(tx.Now, models.System(), "Given other hosts because of maintenance, at the same time and price")
	if err := tx.LogForEach(ctx, done.reseated, news); err != nil {
		return done, err
	}
	return done, wake(ctx, tx, done.reseated)
}

func takeSteps(ctx context.Context, tx *calendar.Tx, m models.Maintenance, steps []quote.Step) (done outcome, _ error) {
	for _, step := range steps {
		b, err := tx.BookingWithHolds(ctx, step.For)
		if err != nil {
			return done, err
		}
		if !liesOver(tx.Snapshot(), tx.Now, m, b) {
			continue
		}
		switch moved, err := record.TakeStep(ctx, tx, step, "of maintenance"); {
		case err == nil:
			done.moved = append(done.moved, moved)
		case !errors.Is(err, quote.ErrNoRoom):
			return done, err
		}
	}
	return done, nil
}

// wake has those of some bookings that are waiting for maintenance to end look again.
func wake(ctx context.Context, tx *calendar.Tx, bookings []models.ID) error {
	for batch := range slices.Chunk(bookings, models.MaxPage) {
		if err := tx.WakeHeldUp(ctx, batch, tx.Now); err != nil {
			return err
		}
	}
	return nil
}
