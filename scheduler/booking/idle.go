package booking

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Warn stores what the runner has made of a booking's use, and tells its owner of any warning.
func Warn(ctx context.Context, tx *calendar.Tx, b *models.Booking, watched lifecycle.Watched) error {
	told := watched.Warning != "" || b.Delivery.ReleaseAt != watched.Delivery.ReleaseAt
	if b.Delivery = &watched.Delivery; !told {
		return tx.SaveDelivery(ctx, b)
	}
	what, kind := watched.Warning, models.NoticeEnding
	if what == "" {
		what, kind = "In use again, so it will not be released", ""
	}
	return errors.Join(save(ctx, tx, b), tx.Log(ctx, event(tx, models.System(), b, what, "", models.Span{}).Telling(kind)))
}

// Keep counts as using a booking, so that it is not released for now.
func (s *Service) Keep(ctx context.Context, actor models.Actor, id models.ID) error {
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := changeable(ctx, tx.Store, actor, id)
		switch {
		case err != nil:
			return err
		case b.State != models.Active:
			return models.Conflict("this booking is not running, so there is nothing to keep")
		case b.Delivery.ReleaseAt == 0:
			return nil
		}
		b.Delivery.IdleSince, b.Delivery.ReleaseAt = tx.Now, 0
		return errors.Join(save(ctx, tx, b), tx.Log(ctx, event(tx, actor, b, "Kept, though nobody is using it", "", models.Span{})))
	})
}
