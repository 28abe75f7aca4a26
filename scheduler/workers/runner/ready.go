package runner

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// noteReady keeps the time since which each part of a starting booking has been
// ready. A part is not while another booking is still on its hosts.
func (v *visit) noteReady(f lifecycle.Facts) {
	if v.booking.State != models.Starting {
		return
	}
	if v.ready == nil {
		v.launched, v.ready = storedTimes(v.booking)
	}
	for part, seen := range f.Parts {
		if !seen.Ready || slices.Contains(f.Blocked, part) {
			v.ready[part] = 0
		} else if v.ready[part] == 0 {
			v.ready[part] = f.Now
		}
	}
}

func (v *visit) noteLaunch(part int) {
	if v.booking.State == models.Starting && v.launched[part] == 0 {
		v.launched[part] = v.Calendar.Now()
	}
}

// storedTimes gives copies, with a time for each part.
func storedTimes(b *models.Booking) (launched, ready []models.Time) {
	launched, ready = make([]models.Time, len(b.Parts)), make([]models.Time, len(b.Parts))
	if b.Delivery != nil {
		copy(launched, b.Delivery.Launched)
		copy(ready, b.Delivery.Ready)
	}
	return launched, ready
}

func (v *visit) stampReady(b *models.Booking) {
	if b.State == models.Starting && b.Delivery != nil && v.ready != nil {
		b.Delivery.Launched, b.Delivery.Ready = slices.Clone(v.launched), slices.Clone(v.ready)
	}
}

// saveReady stores what is new before the booking waits. One that starts at
// once needs no write for this, since its move takes the times along.
func (v *visit) saveReady(ctx context.Context) error {
	if launched, ready := storedTimes(v.booking); v.booking.State != models.Starting || slices.Equal(v.ready, ready) && slices.Equal(v.launched, launched) {
		return nil
	}
	return v.await(ctx, &change{regardless: true, record: func(tx *calendar.Tx, b *models.Booking) error {
		v.stampReady(b)
		return tx.SaveDelivery(ctx, b)
	}})
}
