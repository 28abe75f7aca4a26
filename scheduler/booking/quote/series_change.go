package quote

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Current gives stored holds as a trial has them, which may have re-seated them.
func (b *Trial) Current(stored []models.Hold) (holds []models.Hold) {
	for _, h := range stored {
		if h.PoolID != 0 || h.Pinned {
			holds = append(holds, h)
			continue
		}
		for now := range b.Snapshot.HostHolds(h.SiteID, h.Span) {
			if now.BookingID == h.BookingID && !now.Pinned && !slices.ContainsFunc(holds, func(had models.Hold) bool { return had.ID == now.ID }) {
				holds = append(holds, *now)
			}
		}
	}
	return holds
}

func (r *Change) Clash() []models.Shortage {
	if _, _, shortages, _ := r.resize(r.Wanted.End); shortages != nil && r.Wanted.Start == r.Booking.Start {
		return shortages
	}
	q, err := r.quoterFor(r.Wanted)
	if err != nil {
		return []models.Shortage{models.Ruled(err.Error())}
	}
	return q.clash()
}
