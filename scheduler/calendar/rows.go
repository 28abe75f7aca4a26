package calendar

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// inventoryRows are all that a change to the inventory can alter without an edit that says so.
type inventoryRows struct {
	inventory *models.Inventory
	// A new version of an image may have the very bytes that hosts have of another, and a changed dataset makes its copies stale.
	cached  []models.Cached
	stocked []models.CopyOf
}

func readInventory(ctx context.Context, st *store.Store) (r inventoryRows, err error) {
	if r.inventory, err = st.Inventory(ctx); err != nil {
		return r, err
	}
	if r.cached, err = st.CachedVersions(ctx); err != nil {
		return r, err
	}
	r.stocked, err = st.HeldDatasets(ctx)
	return r, err
}

// under gives a snapshot's holds, after some edits, over this inventory.
func (r inventoryRows) under(snapshot *plan.Snapshot, edits ...models.Edit) *plan.Snapshot {
	return snapshot.WithInventory(r.inventory, edits...).WithCopies(r.cached, r.stocked)
}

// rows are all that a snapshot is built from.
type rows struct {
	inventoryRows
	// indexed gives the snapshot of the holds alone.
	indexed chan *plan.Snapshot
	uses    []models.Use
	outside []models.OutsideUse
}

func readRows(ctx context.Context, st *store.Store, now models.Time) (r rows, err error) {
	if r.inventoryRows, err = readInventory(ctx, st); err != nil {
		return r, err
	}
	holds, err := st.OpenHolds(ctx, now)
	if err != nil {
		return r, err
	}
	// Indexing a million holds takes seconds, in which the uses can be read.
	inventory, indexed := r.inventory, make(chan *plan.Snapshot, 1)
	go func() { indexed <- plan.NewSnapshot(inventory, holds) }()
	r.indexed = indexed
	since := quota.CountedSince(now)
	if r.uses, err = st.UsesSince(ctx, since); err != nil {
		return r, err
	}
	r.outside, err = st.OutsideUsesSince(ctx, since)
	return r, err
}

func (r rows) snapshot() *plan.Snapshot {
	return (<-r.indexed).Counting(r.uses).Apply(models.Edit{Outside: r.outside}).WithCopies(r.cached, r.stocked)
}
