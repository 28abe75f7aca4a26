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
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	if r, _, err := quote.Regaining(ctx, s.store, snapshot, s.calendar.Now(), id); r == nil {
		return err
	}
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		r, longer, err := quote.Regaining(ctx, tx.Store, tx.Snapshot(), tx.Now, id)
		if r == nil {
			return err
		}
		return record.Lengthen(ctx, r, tx, longer)
	})
}
