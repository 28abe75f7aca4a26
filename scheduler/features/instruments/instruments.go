// Package instruments records who is trained on an instrument and who has turned up for it, and says how one stands.
// Holding a booking to an instrument's rules is package quote's, and releasing a no-show the life cycle's.
package instruments

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service keeps training and check-ins.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// Status gives how an instrument stands for the actor.
func (s *Service) Status(ctx context.Context, actor models.Actor, name string) (*display.InstrumentStatus, error) {
	if err := actor.Allow(true); err != nil {
		return nil, err
	}
	view, err := s.calendar.View(ctx)
	if err != nil {
		return nil, err
	}
	now, pool := view.Now(), view.Snapshot().Inventory.PoolNamed(name)
	if pool == nil || pool.Kind != models.PoolInstrument {
		return nil, models.ErrNotFound
	}
	status := &display.InstrumentStatus{Pool: pool}
	if status.Own, err = s.nextOf(ctx, actor, pool); err != nil {
		return nil, err
	}
	for h := range view.Snapshot().PoolHolds(pool.ID, models.Span{Start: now, End: now.Add(models.MaxDuration)}) {
		status.Taken = status.Taken || h.BookingID != 0 && h.Start <= now && (status.Own == nil || h.BookingID != status.Own.ID)
		if at := max(now, status.BusyUntil); h.Start <= at && h.End > at && view.Snapshot().FreeInPool(*pool, models.SpanOf(at, 1)) == 0 {
			status.BusyUntil = h.End
		}
	}
	if !pool.Rules.Training {
		return status, nil
	}
	until, err := view.TrainingOf(ctx, actor.ID)
	if err != nil {
		return nil, err
	}
	status.TrainedUntil = until[pool.ID]
	status.Ask, err = s.store.WhomToAsk(ctx, pool, now)
	return status, err
}

func (s *Service) nextOf(ctx context.Context, actor models.Actor, pool *models.Pool) (*models.Booking, error) {
	const most = 20
	found, err := s.store.Bookings(ctx, models.BookingFilter{
		Involving: actor.ID, PoolID: pool.ID, During: models.Span{Start: s.calendar.Now()}, Order: models.Soonest, Limit: most,
		States: []models.State{models.Pending, models.Confirmed, models.Starting, models.Active},
	})
	return models.Find(found, func(b *models.Booking) bool { return b.OwnedBy(actor) }), err
}
