package calendar

import (
	"context"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Tx is a transaction that holds the calendar lock. Nothing in it may call a site.
type Tx struct {
	*store.Store
	// Now is never earlier than the last change's time, whichever process made it.
	Now models.Time

	clock clockwork.Clock
	// base is the version that it began on.
	base     *version
	terms    *terms
	snapshot *plan.Snapshot
	change   models.Change
}

// Snapshot is the calendar with this transaction's edits so far, and the
// inventory as it was when the transaction began, or last called UseChangedInventory.
func (tx *Tx) Snapshot() *plan.Snapshot { return tx.snapshot }

// StaleAfter gives a function that gives models.ErrStale once so long has passed.
// A deadline on the context would not do, since a query that is cut off ends the transaction for all who share it.
func (tx *Tx) StaleAfter(limit time.Duration) func() error {
	began := tx.clock.Now()
	return func() error {
		if tx.clock.Since(began) > limit {
			return models.ErrStale
		}
		return nil
	}
}

// Apply stores an edit. A hold that is put without an ID is given one; a hold
// that is both dropped and put is changed. The edit must not be changed afterwards.
func (tx *Tx) Apply(ctx context.Context, edit models.Edit) error {
	if len(edit.Drop)+len(edit.Put)+len(edit.Uncache)+len(edit.Cache)+len(edit.Unstock)+len(edit.Stock)+len(edit.Outside) == 0 && edit.Uncount == nil && edit.Count == nil {
		return nil
	}
	if err := tx.EditHolds(ctx, edit); err != nil {
		return err
	}
	tx.change.Edits = append(tx.change.Edits, edit)
	tx.snapshot = tx.snapshot.Apply(edit)
	return nil
}

// wakeReservations has the sites that reserve follow whatever changed their maintenance or their bookings' holds, re-seating included.
func (tx *Tx) wakeReservations(ctx context.Context) error {
	for i := range tx.snapshot.Inventory.Sites {
		site := &tx.snapshot.Inventory.Sites[i]
		there := func(h models.Hold) bool { return h.SiteID == site.ID && (h.BookingID != 0 || h.MaintenanceID != 0) }
		changed := func(e models.Edit) bool {
			return slices.ContainsFunc(e.Drop, there) || slices.ContainsFunc(e.Put, there)
		}
		if site.Driver.MakesReservations() && slices.ContainsFunc(tx.change.Edits, changed) {
			if err := tx.WakeSiteDuty(ctx, site, models.DutyReserve, tx.Now); err != nil {
				return err
			}
		}
	}
	return nil
}

// wakeData has the sites follow whatever changed the holds that read datasets there.
func (tx *Tx) wakeData(ctx context.Context) error {
	var woken []models.ID
	for _, edit := range tx.change.Edits {
		for _, holds := range [][]models.Hold{edit.Drop, edit.Put} {
			for i := range holds {
				h := &holds[i]
				if h.PoolID != 0 || len(h.Inputs) == 0 || slices.Contains(woken, h.SiteID) {
					continue
				}
				woken = append(woken, h.SiteID)
				if site := tx.snapshot.Inventory.Site(h.SiteID); site.Stages() {
					if err := tx.WakeSiteDuty(ctx, site, models.DutyData, tx.Now); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// InventoryChanged tells every process to read the inventory again.
func (tx *Tx) InventoryChanged() { tx.change.Reload = true }

// UseChangedInventory has the snapshot follow what the transaction has done to the inventory, so that bookings can be placed on that.
func (tx *Tx) UseChangedInventory(ctx context.Context) error {
	stored, err := readInventory(ctx, tx.Store)
	if err != nil {
		return err
	}
	tx.snapshot = stored.under(tx.snapshot)
	tx.InventoryChanged()
	return nil
}

// finish sends all that the transaction has gathered, with its change row.
func (tx *Tx) finish(ctx context.Context) error {
	if err := tx.wakeReservations(ctx); err != nil {
		return err
	}
	if err := tx.wakeData(ctx); err != nil {
		return err
	}
	tx.change.Posted = tx.Posted()
	if err := tx.AppendChange(ctx, &tx.change); err != nil {
		return err
	}
	return tx.Flush(ctx)
}
