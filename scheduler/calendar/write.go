package calendar

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Tx is a transaction that holds the calendar lock. Nothing in it may call a site.
type Tx struct {
	*store.Store
	// Now is never earlier than the last change's time, whichever process made it.
	Now models.Time

	snapshot *plan.Snapshot
	change   models.Change
}

// Snapshot is the calendar with this transaction's edits so far, and the
// inventory as it was when the transaction began, or was last reloaded.
func (tx *Tx) Snapshot() *plan.Snapshot { return tx.snapshot }

// Version numbers the change that the transaction makes. Versions have no gaps.
func (tx *Tx) Version() int64 { return tx.change.Version }

// Apply stores an edit. A hold that is put without an ID is given one; a hold
// that is both dropped and put is changed. The edit must not be changed afterwards.
func (tx *Tx) Apply(ctx context.Context, edit models.Edit) error {
	if len(edit.Drop)+len(edit.Put)+len(edit.Uncache)+len(edit.Cache)+len(edit.Unstock)+len(edit.Stock) == 0 && edit.Uncount == nil && edit.Count == nil {
		return nil
	}
	if err := tx.EditHolds(ctx, edit); err != nil {
		return err
	}
	tx.change.Edits = append(tx.change.Edits, edit)
	tx.snapshot = tx.snapshot.Apply(edit)
	return nil
}

// wakeReservations has the sites that reserve follow whatever changed their bookings' holds, re-seating included.
func (tx *Tx) wakeReservations(ctx context.Context) error {
	for i := range tx.snapshot.Inventory.Sites {
		site := &tx.snapshot.Inventory.Sites[i]
		there := func(h models.Hold) bool { return h.SiteID == site.ID && h.BookingID != 0 }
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

// InventoryChanged tells every process that sites, hosts or pools are different.
func (tx *Tx) InventoryChanged() { tx.change.Reload = true }

// Reload builds the snapshot anew, so that bookings can be placed on an inventory that the transaction has changed.
// It reads the whole calendar under the lock, so it is for when some booking or closure must follow such a change.
func (tx *Tx) Reload(ctx context.Context) error {
	stored, err := readRows(ctx, tx.Store, tx.Now)
	if err == nil {
		tx.snapshot, tx.change.Reload = stored.snapshot(), true
	}
	return err
}

// errRehearsed rolls a rehearsal back.
var errRehearsed = errors.New("only rehearsed")

// Rehearse is Write, with all that it did undone. It is for previews that must be the very action.
func (c *Calendar) Rehearse(ctx context.Context, decide func(tx *Tx) error) error {
	err := c.Write(ctx, func(tx *Tx) error { return cmp.Or(decide(tx), errRehearsed) })
	if errors.Is(err, errRehearsed) {
		return nil
	}
	return err
}

// Write runs decide once, under the calendar lock and on an up-to-date
// snapshot, and commits all that it did or none.
func (c *Calendar) Write(ctx context.Context, decide func(tx *Tx) error) error {
	asked := c.clock.Now()
	var held time.Duration
	defer func() { c.Locked(c.clock.Since(asked)-held, held) }()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		var taken time.Time
		err := c.write(ctx, func(tx *Tx) error {
			taken = c.clock.Now()
			return decide(tx)
		})
		if !taken.IsZero() {
			held += c.clock.Since(taken)
		}
		if !errors.Is(err, errMustLoad) {
			return err
		}
		// Loading is slow, so it is done with the lock let go.
		if _, err := c.current(ctx); err != nil {
			return err
		}
	}
}

// write publishes only what is known to be committed. If a commit's result is
// lost, the next catching up finds its change row, or does not.
func (c *Calendar) write(ctx context.Context, decide func(tx *Tx) error) error {
	var base *version
	var tx *Tx
	err := c.store.Transaction(ctx, func(st *store.Store) error {
		number, now, err := st.LockCalendar(ctx, c.Now())
		if err != nil {
			return err
		}
		if base, err = c.catchUp(ctx, st, number-1); err != nil {
			return err
		}
		tx = &Tx{Store: st, Now: now, snapshot: base.Snapshot, change: models.Change{Version: number, At: now}}
		if err := decide(tx); err != nil {
			return err
		}
		if err := tx.wakeReservations(ctx); err != nil {
			return err
		}
		if err := tx.wakeData(ctx); err != nil {
			return err
		}
		return st.AppendChange(ctx, &tx.change)
	})
	if err == nil && !tx.change.Reload {
		c.publish(&version{tx.snapshot, tx.change.Version, base.loadedAt})
	}
	return err
}
