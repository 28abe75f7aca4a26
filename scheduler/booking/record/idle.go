package record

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
	return errors.Join(Save(ctx, tx, b), tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{}).Telling(kind)))
}
