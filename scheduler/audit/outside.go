package audit

import "github.com/berth-portal/berth/models"

// listBesideOutsideUse lists the bookings that a licence server's other users leave short.
func (a *auditor) listBesideOutsideUse(pool *models.Pool, in *occupants, at models.Time) {
	load, outside := amountOf(in.booked), amountOf(in.outside)
	if load == 0 || outside == 0 || load+outside <= pool.Size {
		return
	}
	if span := together(at, in.booked, in.outside); span.End > max(at, a.now) && a.isNew("outside "+pool.Name+holders(in.booked)) {
		a.excess("pool %s has %d, of which %d are in use outside Berth, and %d are held %s, by %s", pool.Name, pool.Size, outside, load, during(span), holders(in.booked))
	}
}

// listUnderOutsideUse lists the bookings of whole hosts that a site's other users are on. Instances may have room beside them.
func (a *auditor) listUnderOutsideUse(host *models.Host, on *occupants, at models.Time) {
	for _, h := range on.booked {
		if len(on.outside) == 0 || h.Instances > 0 {
			continue
		}
		if span := together(at, []*models.Hold{h}, on.outside); span.End > max(at, a.now) && a.isNew("under outside "+h.BookingID.String()) {
			a.excess("booking %s has host %s, which is in use outside Berth %s", h.BookingID, a.hostName(host), during(span))
		}
	}
}
