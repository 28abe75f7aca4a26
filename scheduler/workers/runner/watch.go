package runner

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// watch warns and releases an active booking. It gives the time to look again, which is zero if it did anything.
func (v *visit) watch(ctx context.Context, f lifecycle.Facts) (models.Time, error) {
	policy, idle := v.use()
	if f.HoldsInstrument || v.booking.Inside != 0 && v.session == nil {
		policy = models.IdleSettings{}
	}
	watched := lifecycle.Watch(v.booking, f.Now, policy, idle)
	switch {
	case watched.Move.To != "":
		return 0, v.move(ctx, watched.Move)
	case watched.Changed:
		return 0, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return record.Warn(ctx, tx, b, watched) })
	}
	return watched.Next, nil
}

// use gives the most lenient of the sites' policies, and whether nobody is using the
// booking. There is no policy unless every part is at a site that has one.
func (v *visit) use() (policy models.IdleSettings, idle bool) {
	for _, work := range v.works {
		own := work.Site.Settings.Idle
		if watched := v.session != nil && v.session.Runs(work.Part) || v.session == nil && work.Site.Driver.MakesReservations(); !watched || own.After == 0 {
			return models.IdleSettings{}, false
		}
		if own.After > policy.After {
			policy = own
		}
	}
	if v.session != nil {
		return policy, v.session.Idle()
	}
	return policy, v.reservations != nil && !slices.ContainsFunc(v.reservations, func(r models.Reservation) bool { return !r.Idle })
}
