package booking

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// tracesKept is how long a booking that is over keeps its output, which can be far larger than all the rest of it.
const tracesKept = 90 * models.Day

// Tidy deletes old output. It also takes what has been booked, changed or logged into the index that keeps searches quick.
func (s *Service) Tidy(ctx context.Context) error {
	now := s.calendar.Now()
	if err := s.store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteTraces(ctx, now.Add(-tracesKept)) }); err != nil {
		return err
	}
	return s.store.IndexWords(ctx, now)
}
