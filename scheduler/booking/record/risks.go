package record

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// MarkRisks is the service's, for any booking.
func MarkRisks(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, bookings ...*models.Booking) error {
	outages, err := st.LastingOutages(ctx)
	if err != nil {
		return err
	}
	maintenance, err := st.MaintenanceDuring(ctx, models.Span{Start: now, End: models.Forever})
	if err != nil {
		return err
	}
	for _, b := range bookings {
		b.Risks = nil
		if !b.Cancellable() || b.End <= now {
			continue
		}
		for _, m := range maintenance {
			if strands(snapshot, now, m, b) {
				b.Risks = append(b.Risks, models.Risk{Cause: models.RiskMaintenance, ID: m.ID, Reason: m.Reason, Span: m.Span})
			}
		}
		for _, o := range outages {
			if b.Start <= now.Add(models.OutageLookAhead) && slices.ContainsFunc(b.Current(), o.Takes) {
				b.Risks = append(b.Risks, models.Risk{Cause: models.RiskOutage, ID: o.ID, Reason: o.Reason, Span: o.Span})
			}
		}
	}
	return nil
}

// strands reports whether maintenance lies over what is left of any of a booking's holds.
func strands(snapshot *plan.Snapshot, now models.Time, m models.Maintenance, b *models.Booking) bool {
	return slices.ContainsFunc(b.Current(), func(h models.Hold) bool {
		h.Span = h.Within(models.Span{Start: max(now, m.Start), End: m.End})
		if h.Length() <= 0 {
			return false
		}
		if h.PoolID == 0 {
			return h.Hosts.Shared(m.Hosts) > 0
		}
		return m.AmountOf(*snapshot.Inventory.Pool(h.PoolID)) > 0 && snapshot.UnderMaintenance(h)
	})
}
