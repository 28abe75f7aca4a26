package booking

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// tracesKept is how long a booking that is over keeps its output, which can be far larger than all the rest of it.
const tracesKept = 90 * models.Day

// Tidy deletes old output.
func (s *Service) Tidy(ctx context.Context) error {
	return s.store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteTraces(ctx, s.calendar.Now().Add(-tracesKept)) })
}
