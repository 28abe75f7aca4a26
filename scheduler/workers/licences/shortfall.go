package licences

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// Shortfalls lists what the bookings that the actor may see, and that are about to start, may lack.
func (s *Service) Shortfalls(ctx context.Context, actor models.Actor) ([]models.Shortfall, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	all, err := s.shortfalls(ctx)
	return slices.DeleteFunc(all, func(short models.Shortfall) bool { return !short.Booking.VisibleTo(actor) }), err
}

// shortfalls reads no booking unless a pool is short, which is rare.
func (s *Service) shortfalls(ctx context.Context) ([]models.Shortfall, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var all []models.Shortfall
	soon := models.SpanOf(s.calendar.Now(), horizon)
	for i := range snapshot.Inventory.Pools {
		pool := &snapshot.Inventory.Pools[i]
		if !pool.Polled() {
			continue
		}
		lacks := lacking(pool, snapshot.OutsideHold(pool.ID, soon), slices.Collect(snapshot.PoolHolds(pool.ID, soon)), soon.Start)
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(lacks)), models.MaxPage) {
			bookings, err := s.store.Bookings(ctx, models.BookingFilter{IDs: ids, States: []models.State{models.Pending, models.Confirmed}})
			if err != nil {
				return nil, err
			}
			for i := range bookings {
				all = append(all, models.Shortfall{Booking: &bookings[i], Pool: pool, Lacking: lacks[bookings[i].ID]})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b models.Shortfall) int { return cmp.Compare(a.Booking.Start, b.Booking.Start) })
	return all, nil
}

// lacking gives the most that each booking yet to start could lack. Nobody can tell which of them will be the one.
func lacking(pool *models.Pool, outside models.Hold, holds []*models.Hold, now models.Time) map[models.ID]int {
	load, lacks := timeline.New(), map[models.ID]int{}
	for _, h := range holds {
		load.Add(h.Span, h.Amount)
	}
	for _, h := range holds {
		if h.BookingID == 0 || h.Start < now || !h.Overlaps(outside.Span) {
			continue
		}
		if excess := load.Peak(h.Within(outside.Span)) - pool.Size; excess > 0 {
			lacks[h.BookingID] = min(excess, h.Amount, outside.Amount)
		}
	}
	return lacks
}

// warn writes a shortfall in the booking's history, once for each pool.
func (s *Service) warn(ctx context.Context) error {
	all, err := s.shortfalls(ctx)
	for _, short := range all {
		var warned bool
		if warned, err = s.store.WarnedOfShortfall(ctx, short.Booking.ID, short.Pool.ID); err == nil && !warned {
			err = s.store.Transaction(ctx, func(tx *store.Store) error { return s.tell(ctx, tx, short) })
		}
		if err != nil {
			break
		}
	}
	return err
}

func (s *Service) tell(ctx context.Context, tx *store.Store, short models.Shortfall) error {
	if first, err := tx.AddShortfallWarning(ctx, short.Booking.ID, short.Pool.ID); err != nil || !first {
		return err
	}
	event := models.NewEvent(s.calendar.Now(), models.System(), short.String())
	event.BookingID = short.Booking.ID
	return tx.Log(ctx, event.Telling(models.NoticeAtRisk))
}
