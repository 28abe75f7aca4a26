package record

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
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
		for _, risk := range b.ClusterRisks() {
			b.Risks = append(b.Risks, models.Risk{Cause: risk.Cause, ID: risk.SiteID, Reason: risk.Reason, Span: models.Span{Start: risk.Since, End: models.Forever}})
		}
	}
	return nil
}

// SetClusterRisk replaces those of a booking's risks at a site that have some causes. A risk with no cause only removes them.
// The owner is told of one that is new.
func SetClusterRisk(ctx context.Context, tx *calendar.Tx, b *models.Booking, site models.ID, causes []models.RiskCause, risk models.ClusterRisk) error {
	if !b.Cancellable() || !IsNews(b, site, causes, risk) {
		return nil
	}
	if b.Delivery == nil {
		b.Delivery = new(models.Delivery)
	}
	isNew := risk.Cause != "" && b.ClusterRisk(site, risk.Cause) == nil
	risks := slices.DeleteFunc(slices.Clone(b.Delivery.Risks), func(r models.ClusterRisk) bool { return r.SiteID == site && slices.Contains(causes, r.Cause) })
	if risk.Cause != "" {
		risks = append(risks, risk)
	}
	b.Delivery.Risks = append([]models.ClusterRisk(nil), risks...)
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	if err := tx.WakeBooking(ctx, b.ID, tx.Now); err != nil || !isNew {
		return err
	}
	return tx.Log(ctx, Event(tx, models.System(), b, "At risk: "+risk.Reason+". "+risk.Cause.Outlook(b), "", models.Span{}).Telling(models.NoticeAtRisk))
}

// IsNews reports whether SetClusterRisk would change anything.
func IsNews(b *models.Booking, site models.ID, causes []models.RiskCause, risk models.ClusterRisk) bool {
	if risk.Cause == "" {
		return slices.ContainsFunc(causes, func(cause models.RiskCause) bool { return b.ClusterRisk(site, cause) != nil })
	}
	known := b.ClusterRisk(site, risk.Cause)
	return known == nil || known.Reason != risk.Reason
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
