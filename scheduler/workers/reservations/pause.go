package reservations

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Pause stops every write to a site, whatever its driver, or lets them go on.
func (s *Service) Pause(ctx context.Context, actor models.Actor, siteName string, paused bool) error {
	at, err := s.operated(ctx, actor, siteName)
	switch {
	case err != nil:
		return err
	case !at.Driver.CanPause():
		return models.Conflictf("%s has the %s driver, which changes nothing there", at.Name, at.Driver)
	case at.Paused == paused:
		return nil
	}
	what := "Resumed site "
	if paused {
		what = "Paused site "
	}
	return s.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		tx.InventoryChanged()
		if err := tx.SetPaused(ctx, at.ID, paused); err != nil {
			return err
		}
		if err := tx.WakeDutiesOf(ctx, at.ID, tx.Now); err != nil {
			return err
		}
		if err := tx.WakeDuty(ctx, models.DutyQueue, tx.Now); err != nil {
			return err
		}
		return tx.Log(ctx, models.NewEvent(tx.Now, actor, what+at.Name).AtSite(at.ID))
	})
}

// UnlessPaused keeps a duty that writes to a site from running during a pause, whose end wakes it.
func (s *Service) UnlessPaused(duty func(context.Context, models.ID) (models.Time, error)) func(context.Context, models.ID) (models.Time, error) {
	return func(ctx context.Context, siteID models.ID) (models.Time, error) {
		snapshot, err := s.Calendar.Snapshot(ctx)
		if err != nil {
			return 0, err
		}
		if at := snapshot.Inventory.Site(siteID); at != nil && at.IsPaused() {
			return models.Forever, nil
		}
		return duty(ctx, siteID)
	}
}
