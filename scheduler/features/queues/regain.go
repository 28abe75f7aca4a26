package queues

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Regain gives work that was cut short its time again, as far as the room is no longer needed. It takes the lock only for what can have more.
func (s *Service) Regain(ctx context.Context) error {
	ids, err := s.store.CutShort(ctx)
	for _, id := range ids {
		err = errors.Join(err, s.regain(ctx, id))
	}
	return err
}

func (s *Service) regain(ctx context.Context, id models.ID) error {
	view, err := s.calendar.View(ctx)
	if err != nil {
		return err
	}
	if _, _, err = regaining(ctx, view, id); err == nil {
		err = s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
			b, longer, err := regaining(ctx, tx.View(), id)
			if err != nil {
				return err
			}
			return record.Lengthen(ctx, tx, b, longer)
		})
	}
	if errors.Is(err, quote.ErrNoRoom) {
		return nil
	}
	return err
}

func regaining(ctx context.Context, view *calendar.View, id models.ID) (*models.Booking, *quote.Decision, error) {
	b, err := view.BookingWithHolds(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	longer, err := quote.Regain(ctx, view, b)
	return b, longer, err
}
