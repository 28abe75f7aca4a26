package record

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Warn stores what the runner has made of a booking's use, and tells its owner of any warning.
func Warn(ctx context.Context, tx *calendar.Tx, b *models.Booking, watched lifecycle.Watched) error {
	told := watched.Warning != "" || b.Delivery.ReleaseAt != watched.Delivery.ReleaseAt
	b.Delivery = &watched.Delivery
	if !told {
		return tx.SaveDelivery(ctx, b)
	}
	what, kind := watched.Warning, models.NoticeEnding
	if what == "" {
		what, kind = "In use again, so it will not be released", ""
	}
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	return tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{}).Telling(kind))
}
