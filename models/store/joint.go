package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// SplitWork gives the parts, the end and the Queue of the queued bookings that have hosts at several sites for one part.
func (s *Store) SplitWork(ctx context.Context) ([]models.Booking, error) {
	return all[models.Booking](s.with(ctx).Select("id", "ends_at", "parts", "queue").
		Where(`state IN ('confirmed', 'starting', 'active', 'ending') AND ended_at = 0 AND timing = 'queued' AND parts LIKE '%"split_of"%'`))
}
