package booking

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// tracesKept is how long a booking that is over keeps its output, which can be far larger than all the rest of it.
const tracesKept = 90 * models.Day

// Tidy deletes old output, and the entries of the waiting list that are no longer shown.
func (s *Service) Tidy(ctx context.Context) error {
	now := s.calendar.Now()
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		return errors.Join(tx.DeleteTraces(ctx, now.Add(-tracesKept)), tx.DeleteWaitsClosed(ctx, now.Add(-waitsKept)))
	})
}
