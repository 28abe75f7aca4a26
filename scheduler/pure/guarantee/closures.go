package guarantee

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Outages gives a loss for each outage that took something from a booking.
func Outages(b *models.Booking, inv *models.Inventory, outages []models.Outage) []models.Loss {
	var losses []models.Loss
	for _, o := range outages {
		losses = append(losses, closure(b, inv, o, models.LostToOutage)...)
	}
	return losses
}

// Maintenance gives the losses of a booking that maintenance stranded. Maintenance of
// a pool strands its bookings only while all the pool's holds, which are given, exceed it.
func Maintenance(b *models.Booking, inv *models.Inventory, m models.Maintenance, poolHolds []models.Hold) []models.Loss {
	spans := []models.Span{m.Span}
	if pool := inv.Pool(m.PoolID); pool != nil {
		spans = overfull(pool.Size, poolHolds, m.Span)
	}
	if m.Whole {
		m.Hosts = nil // That takes in the site's pools.
	}
	var losses []models.Loss
	for _, span := range spans {
		closed := models.Outage{SiteID: m.SiteID, Hosts: m.Hosts, PoolID: m.PoolID, Span: span, Reason: m.Reason}
		losses = append(losses, closure(b, inv, closed, models.LostToMaintenance)...)
	}
	return losses
}

// closure gives one loss, or none.
func closure(b *models.Booking, inv *models.Inventory, o models.Outage, cause models.Cause) []models.Loss {
	loss := models.Loss{Cause: cause, SiteID: o.SiteID, Reason: o.Reason}
	// held is when it had what was closed, which is not all the time if its slots were moved.
	held := models.Span{Start: models.Forever}
	for _, h := range b.Holds {
		if !o.Takes(h) {
			continue
		}
		held = models.Span{Start: min(held.Start, h.Start), End: max(held.End, h.End)}
		switch pool := inv.Pool(h.PoolID); {
		case pool != nil:
			loss.Pools = append(loss.Pools, pool.Name)
		case !slices.Contains(loss.Parts, h.Part):
			loss.Parts = append(loss.Parts, h.Part)
		}
	}
	loss.Span = o.Within(b.Span)
	if b.Moved != nil {
		loss.Span = loss.Within(held)
	}
	if loss.Length() <= 0 || len(loss.Parts)+len(loss.Pools) == 0 {
		return nil
	}
	return []models.Loss{loss}
}

// overfull gives the times, within a span, at which holds come to more than a size.
func overfull(size int, holds []models.Hold, within models.Span) []models.Span {
	var edges []models.Time
	change := map[models.Time]int{}
	for _, h := range holds {
		if held := h.Within(within); held.Length() > 0 {
			edges = append(edges, held.Start, held.End)
			change[held.Start] += h.Amount
			change[held.End] -= h.Amount
		}
	}
	slices.Sort(edges)
	var spans []models.Span
	load := 0
	for _, at := range slices.Compact(edges) {
		wasOver := load > size
		load += change[at]
		if wasOver {
			spans[len(spans)-1].End = at
		} else if load > size {
			spans = append(spans, models.Span{Start: at})
		}
	}
	return spans
}
