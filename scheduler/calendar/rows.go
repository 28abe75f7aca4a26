package calendar

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// rows are all that a snapshot is built from.
type rows struct {
	inventory *models.Inventory
	holds     []models.Hold
	uses      []models.Use
	cached    []models.Cached
	stocked   []models.CopyOf
}

func readRows(ctx context.Context, st *store.Store, now models.Time) (r rows, err error) {
	if r.inventory, err = st.Inventory(ctx); err != nil {
		return r, err
	}
	// Quotas look back to the start of the year, and rates of spending a month.
	if r.uses, err = st.UsesSince(ctx, min(models.PerYear.Around(now).Start, now.Add(-32*models.Day))); err != nil {
		return r, err
	}
	if r.cached, err = st.CachedVersions(ctx); err != nil {
		return r, err
	}
	if r.stocked, err = st.HeldDatasets(ctx); err != nil {
		return r, err
	}
	r.holds, err = st.OpenHolds(ctx, now)
	return r, err
}

func (r rows) snapshot() *plan.Snapshot {
	return plan.NewSnapshot(r.inventory, r.holds).Counting(r.uses).Apply(models.Edit{Cache: r.cached, Stock: r.stocked})
}
