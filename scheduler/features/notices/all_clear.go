package notices

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
)

const (
	// watchedClosely is how many of the latest warnings every pass looks at. The others are looked at with the reminders.
	watchedClosely = 50
	everyWarning   = -1
	// calm is how long a second all-clear waits, so that licence seats that come and go do not fill an inbox.
	calm = 15 * models.Minute
)

// troubled gives, for each of some bookings, whether anything that makes a notice of risk holds for it now.
// It asks the calendar and not the causes, so a risk counts as gone in whichever way it went.
func (s *Service) troubled(ctx context.Context, ids []models.ID) (map[*models.Booking]bool, error) {
	verdicts := map[*models.Booking]bool{}
	if len(ids) == 0 {
		return verdicts, nil
	}
	return verdicts, s.Calendar.Inspect(ctx, func(tx *calendar.Tx) error {
		byID, err := bookingsByID(ctx, tx.Store, ids)
		if err != nil {
			return err
		}
		bookings := slices.Collect(maps.Values(byID))
		if err := record.MarkRisks(ctx, tx.Store, tx.Snapshot(), tx.Now, bookings...); err != nil {
			return err
		}
		for _, b := range bookings {
			verdicts[b] = b.Risks != nil || slices.ContainsFunc(b.Moved, func(slot models.Slot) bool { return slot.EmptySince != 0 && !slot.Leaving })
			if verdicts[b] || !b.Cancellable() {
				continue
			}
			fits, err := contracts.StillFits(ctx, tx, b)
			if err != nil {
				return err
			}
			verdicts[b] = !fits
		}
		return nil
	})
}

// owedAllClear gives the bookings that some events warn of. What Berth says of work that is under way
// may be of a loss, such as a worker's, which will not pass. So it is owed one only if something is in its way now.
func (s *Service) owedAllClear(ctx context.Context, events []models.Event) (owed []models.ID, err error) {
	var warned []models.ID
	for _, e := range events {
		if e.Untold == models.NoticeAtRisk {
			warned = append(warned, e.BookingID)
		}
	}
	verdicts, err := s.troubled(ctx, warned)
	for b, troubled := range verdicts {
		if troubled || !b.State.Underway() {
			owed = append(owed, b.ID)
		}
	}
	return distinct(owed), err
}

// clear writes the all-clear in the history of those of the latest warned bookings whose way is free again.
func (s *Service) clear(ctx context.Context, limit int) error {
	now := s.Calendar.Now()
	warned, err := s.Store.WarnedBookings(ctx, now, limit)
	if err != nil {
		return err
	}
	verdicts, err := s.troubled(ctx, warned)
	if err != nil {
		return err
	}
	var free []models.ID
	for b, troubled := range verdicts {
		if displaced := b.State == models.Active && b.CutShort(); !troubled && !displaced && b.State != models.Ending && b.End > now {
			free = append(free, b.ID)
		}
	}
	news := models.NewEvent(now, models.System(), "No longer at risk: nothing is in its way any more").Telling(models.NoticeAllClear)
	for batch := range slices.Chunk(distinct(free), models.MaxPage) {
		err := s.once(ctx, func(tx *store.Store) error {
			if err := tx.ClearWarnings(ctx, batch); err != nil {
				return err
			}
			return tx.LogForEach(ctx, batch, news)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
