package queues

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// EarlierRuns gives the records of a booking's runs that were preempted, the first first.
func (s *Service) EarlierRuns(ctx context.Context, actor models.Actor, b *models.Booking) ([]models.ID, error) {
	if !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	if b.Queue == nil || b.Queue.Preemptions == 0 {
		return nil, nil
	}
	return s.store.RunsOf(ctx, b.ID)
}
