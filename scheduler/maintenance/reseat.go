package maintenance

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/plan"
)

// Rescue tries again to re-seat stranded bookings, since room may have appeared.
// It takes the lock only where a snapshot shows that some can move.
func (s *Service) Rescue(ctx context.Context) error {
	now := s.calendar.Now()
	planned, err := s.store.MaintenanceDuring(ctx, models.Span{Start: now, End: models.Forever})
	if err != nil {
		return err
	}
	for _, m := range planned {
		snapshot, err := s.calendar.Snapshot(ctx)
		if err != nil {
			return err
		}
		impact, err := s.foresee(ctx, snapshot, holdOf(m))
		if err != nil {
			return err
		}
		if len(impact.Reseated) == 0 {
			continue
		}
		err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
			holds, err := tx.HoldsOfMaintenance(ctx, m.ID)
			if err == nil && len(holds) > 0 {
				_, _, err = reseat(ctx, tx, holds[0])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// foresee says what reseat would do about a hold that is on the calendar.
func (s *Service) foresee(ctx context.Context, snapshot *plan.Snapshot, hold models.Hold) (models.Impact, error) {
	edit, reseated, stranded := rescue(snapshot, hold)
	impact, err := s.impact(ctx, reseated, stranded)
	snapshot = snapshot.Apply(edit)
	impact.Stranded = slices.DeleteFunc(impact.Stranded, func(b models.Booking) bool {
		can := pinned(&b) && booking.CanReseat(snapshot, s.calendar.Now(), &b, hold.Hosts)
		if can {
			impact.Reseated = append(impact.Reseated, b)
		}
		return can
	})
	return impact, err
}

func pinned(b *models.Booking) bool {
	return slices.ContainsFunc(b.Holds, func(h models.Hold) bool { return h.Pinned })
}

func reseat(ctx context.Context, tx *calendar.Tx, hold models.Hold) (reseated, stranded []models.ID, err error) {
	edit, reseated, stranded := rescue(tx.Snapshot(), hold)
	if err := tx.Apply(ctx, edit); err != nil {
		return nil, nil, err
	}
	// What is pinned before it begins, for its image or its reservation, is not the planner's to move.
	for h := range tx.Snapshot().HostHolds(hold.SiteID, hold.Span) {
		i := slices.Index(stranded, h.BookingID)
		if i < 0 || !h.Pinned || h.Start <= tx.Now {
			continue
		}
		if moved, err := booking.Reseat(ctx, tx, h.BookingID, hold.Hosts); err != nil {
			return nil, nil, err
		} else if moved {
			reseated, stranded = append(reseated, h.BookingID), slices.Delete(stranded, i, i+1)
		}
	}
	return reseated, stranded, tell(ctx, tx, models.System(), reseated, "Given other hosts because of maintenance, at the same time and price")
}

// tell writes a line in the log of each booking.
func tell(ctx context.Context, tx *calendar.Tx, by models.Actor, bookings []models.ID, what string) error {
	for _, id := range bookings {
		event := models.NewEvent(tx.Now, by, what)
		event.BookingID = id
		if err := tx.Log(ctx, event); err != nil {
			return err
		}
	}
	return nil
}
