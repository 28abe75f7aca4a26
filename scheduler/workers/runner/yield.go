package runner

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/site"
)

// tendYield notes preemptible work's checkpoints, and prolongs or warns it when its time runs out. It reports whether it did anything.
func (v *visit) tendYield(ctx context.Context, now models.Time) (bool, error) {
	b := v.booking
	preemptible := b.State == models.Active && b.Holds[0].Yield != nil || b.State == models.Ending && b.Outcome == models.Queued
	if preemptible && v.session != nil && v.session.Checkpoints() > b.Delivery.Checkpoints {
		return true, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error {
			b.Delivery.Checkpoints = v.session.Checkpoints()
			return record.Checkpoint(ctx, tx, b)
		})
	}
	if now < lifecycle.ProlongAt(b) {
		return false, nil
	}
	err := v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return record.Prolong(ctx, tx, b) })
	if err == nil && v.booking.State == models.Ending {
		for _, work := range v.works {
			v.call(ctx, v.launching(work), warn)
		}
	}
	return true, err
}

func warn(driver site.Driver, ctx context.Context, work site.Work) (models.Observation, error) { //nolint:revive // It has the shape of a driver's method.
	if warner, can := driver.(site.Warner); can {
		return models.Observation{}, warner.Warn(ctx, work)
	}
	return models.Observation{}, nil
}
