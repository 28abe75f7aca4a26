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
		v.launched, v.ready, v.firstWorker = storedTimes(v.booking)
	}
	for part, seen := range f.Parts {
		if v.session == nil || !v.session.FirstWorkerReady(part) {
			v.firstWorker[part] = 0
		} else if v.firstWorker[part] == 0 {
			v.firstWorker[part] = f.Now
		}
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
func storedTimes(b *models.Booking) (launched, ready, firstWorker []models.Time) {
	launched, ready, firstWorker = make([]models.Time, len(b.Parts)), make([]models.Time, len(b.Parts)), make([]models.Time, len(b.Parts))
	if b.Delivery != nil {
		copy(launched, b.Delivery.Launched)
		copy(ready, b.Delivery.Ready)
		copy(firstWorker, b.Delivery.FirstWorker)
	}
	return launched, ready, firstWorker
}

func (v *visit) stampReady(b *models.Booking) {
	if b.State == models.Starting && b.Delivery != nil && v.ready != nil {
		b.Delivery.Launched, b.Delivery.Ready = slices.Clone(v.launched), slices.Clone(v.ready)
		if b.Delivery.FirstWorker != nil || slices.ContainsFunc(v.firstWorker, func(t models.Time) bool { return t != 0 }) {
			b.Delivery.FirstWorker = slices.Clone(v.firstWorker)
		}
	}
}

// saveReady stores what is new before the booking waits. One that starts at
// once needs no write for this, since its move takes the times along.
func (v *visit) saveReady(ctx context.Context) error {
	launched, ready, firstWorker := storedTimes(v.booking)
	if v.booking.State != models.Starting || slices.Equal(v.ready, ready) && slices.Equal(v.launched, launched) && slices.Equal(v.firstWorker, firstWorker) {
		return nil
	}
	return v.await(ctx, &change{regardless: true, record: func(tx *calendar.Tx, b *models.Booking) error {
		v.stampReady(b)
		return tx.SaveDelivery(ctx, b)
	}})
}
