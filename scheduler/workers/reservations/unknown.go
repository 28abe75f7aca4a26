package reservations

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/site"
)

// readUnknown finds the reservations that bear the site's mark, for bookings that are not stored.
// They count as other people's until an operator has the survey remove them.
func (p *pass) readUnknown(ctx context.Context) (err error) {
	var ids []models.ID
	for _, r := range p.cluster.Reservations {
		if id := site.BookingOf(*p.site, r.Name); id != 0 && p.rows[id] == nil {
			ids = append(ids, id)
		}
	}
	p.unknown, err = p.Store.UnknownIDs(ctx, ids)
	return err
}

// retireUnknownIDs keeps a new booking from getting the ID of an unknown one, and with it that one's reservations.
func (p *pass) retireUnknownIDs(ctx context.Context) error {
	if len(p.unknown) == 0 {
		return nil
	}
	highest := slices.Max(slices.Collect(maps.Keys(p.unknown)))
	if last, err := p.Store.LastBookingID(ctx); err != nil || last >= highest {
		return err
	}
	return p.Calendar.Write(ctx, func(tx *calendar.Tx) error { return tx.SkipBookingIDs(ctx, highest) })
}
