package maintenance

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// clearing is what was done about the bookings in the way of some maintenance.
type clearing struct {
	reseated, stranded []models.ID
	moved              []models.Relocation
	// after is the calendar that it left.
	after *plan.Snapshot
}

// Rescue tries again to move stranded bookings, since room may have appeared.
// It takes the lock only where a snapshot shows that some can move.
func (s *Service) Rescue(ctx context.Context) error {
	planned, err := s.store.MaintenanceDuring(ctx, models.Span{Start: s.calendar.Now()})
	if err != nil {
		return err
	}
	for _, m := range planned {
		can, err := s.canMoveAny(ctx, m)
		if can {
			err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
				current, err := tx.Maintenance(ctx, m.ID)
				if err == nil {
					_, err = clearWay(ctx, tx, *current)
				}
				return err
			})
		}
		if err != nil && !errors.Is(err, models.ErrNotFound) { // It has just been called off.
			return err
		}
	}
	return nil
}

func (s *Service) canMoveAny(ctx context.Context, m models.Maintenance) (bool, error) {
	view, err := s.calendar.View(ctx)
	if err != nil {
		return false, err
	}
	snapshot, now := view.Snapshot(), view.Now()
	if edit, _ := snapshot.Rescue(hostsToCome(m, now)); len(edit.Put) > 0 {
		return true, nil
	}
	stranded, err := s.bookings(ctx, inTheWay(snapshot, now, m))
	if err != nil {
		return false, err
	}
	for i := range stranded {
		b := &stranded[i]
		if pinned(b) && record.CanReseat(snapshot, now, b, m.Hosts) {
			return true, nil
		}
		if can, err := quote.CanPlaceAnew(ctx, view, b); can || err != nil {
			return can, err
		}
	}
	return false, nil
}

func pinned(b *models.Booking) bool {
	return slices.ContainsFunc(b.Holds, func(h models.Hold) bool { return h.Pinned })
}

// hostsToCome is the hold of maintenance on its hosts, for the time that has not passed.
func hostsToCome(m models.Maintenance, now models.Time) models.Hold {
	return models.Hold{MaintenanceID: m.ID, Span: models.Span{Start: max(m.Start, now), End: m.End}, SiteID: m.SiteID, Hosts: m.Hosts}
}

// inTheWay gives the bookings that the rest of some maintenance lies over, in order of ID.
func inTheWay(snapshot *plan.Snapshot, now models.Time, m models.Maintenance) (ids []models.ID) {
	m.Start = max(m.Start, now)
	if m.Start >= m.End {
		return nil
	}
	for _, hold := range holdsOf(snapshot.Inventory, m) {
		ids = append(ids, snapshot.Stranded(hold)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// clearWay gives the bookings under some maintenance other hosts of the same class, or else places them anew. The oldest go first.
func clearWay(ctx context.Context, tx *calendar.Tx, m models.Maintenance) (done clearing, err error) {
	hit := inTheWay(tx.Snapshot(), tx.Now, m)
	if err := reseat(ctx, tx, hostsToCome(m, tx.Now)); err != nil {
		return done, err
	}
	left := inTheWay(tx.Snapshot(), tx.Now, m)
	done.reseated = without(hit, left)
	news := models.NewEvent(tx.Now, models.System(), "Given other hosts because of maintenance, at the same time and price")
	if err := tx.LogForEach(ctx, done.reseated, news); err != nil {
		return done, err
	}
	if err := wake(ctx, tx, done.reseated); err != nil {
		return done, err
	}
	moved := map[models.ID]models.Relocation{}
	for _, id := range left {
		// One may have moved with another that it depends on. In a pool, moving one may leave enough for the next.
		if _, has := moved[id]; has || m.PoolID != 0 && !slices.Contains(inTheWay(tx.Snapshot(), tx.Now, m), id) {
			continue
		}
		relocations, err := record.PlaceAnew(ctx, tx, id, "of maintenance")
		if err != nil {
			return done, err
		}
		for _, r := range relocations {
			if earlier, has := moved[r.ID]; has {
				r.FormerSpan, r.FormerCost = earlier.FormerSpan, earlier.FormerCost
			}
			moved[r.ID] = r
		}
	}
	done.moved = slices.SortedFunc(maps.Values(moved), func(a, b models.Relocation) int { return cmp.Compare(a.ID, b.ID) })
	done.reseated = slices.DeleteFunc(done.reseated, func(id models.ID) bool { return moved[id].ID != 0 })
	done.stranded, done.after = inTheWay(tx.Snapshot(), tx.Now, m), tx.Snapshot()
	return done, nil
}

func reseat(ctx context.Context, tx *calendar.Tx, hold models.Hold) error {
	edit, stranded := tx.Snapshot().Rescue(hold)
	if err := tx.Apply(ctx, edit); err != nil {
		return err
	}
	// What is pinned before it begins, for its image or its reservation, is not the planner's to move.
	tried := map[models.ID]bool{}
	for h := range tx.Snapshot().HostHolds(hold.SiteID, hold.Span) {
		if _, is := slices.BinarySearch(stranded, h.BookingID); !is || tried[h.BookingID] || !h.Pinned || h.Start <= tx.Now {
			continue
		}
		tried[h.BookingID] = true
		if _, err := record.Reseat(ctx, tx, h.BookingID, hold.Hosts); err != nil {
			return err
		}
	}
	return nil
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

// without takes some IDs out of others. Both are in order.
func without(ids, others []models.ID) []models.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id models.ID) bool {
		_, found := slices.BinarySearch(others, id)
		return found
	})
}
