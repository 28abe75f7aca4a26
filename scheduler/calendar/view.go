package calendar

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// View is all that a decision is made on: the calendar, the time and the terms, as of one version.
// It has the terms in memory. Whatever else is read through it comes from the database, and may be newer.
type View struct {
	*store.Store
	snapshot *plan.Snapshot
	now      models.Time
	terms    *terms
	balances models.Balances
	history  *history
}

// txKey leads from the context of a request's conditions to the transaction that checks them.
type txKey struct{}

// View gives one with every change that was committed before the call. It takes no lock.
func (c *Calendar) View(ctx context.Context) (*View, error) {
	if tx, checking := ctx.Value(txKey{}).(*Tx); checking {
		return tx.View(), nil
	}
	latest, err := c.store.Stamp(ctx)
	if err != nil {
		return nil, err
	}
	v, err := c.current(ctx, latest.Version)
	if err != nil {
		return nil, err
	}
	return &View{
		Store: c.store, snapshot: v.Snapshot, now: max(c.Now(), latest.Clock),
		terms: c.termsAt(latest.Terms), balances: v.balances, history: v.history,
	}, nil
}

// Snapshot is the calendar.
func (v *View) Snapshot() *plan.Snapshot { return v.snapshot }

// Now is when the view was taken. It is never earlier than the last change's time, whichever process made it.
func (v *View) Now() models.Time { return v.now }

// View is the calendar with this transaction's edits and entries so far.
func (tx *Tx) View() *View {
	view := &View{Store: tx.Store, snapshot: tx.snapshot, now: tx.Now, terms: tx.terms, balances: tx.base.balances.Plus(tx.Posted())}
	if tx.ChangedTerms() {
		view.terms = new(terms) // Nobody else may see them before they are committed.
	}
	return view
}

// EditsSince gives all that has been done to the calendar since a view was taken, this
// transaction's own edits included. That is not known if the calendar has been loaded anew.
func (tx *Tx) EditsSince(view *View) (edits []models.Edit, known bool) {
	edits, known = view.history.until(tx.base.history)
	return append(edits, tx.change.Edits...), known
}

// HasChanged reports whether the holds of any of some bookings are known to have changed since a view was taken.
func (c *Calendar) HasChanged(ctx context.Context, view *View, bookings ...models.ID) (bool, error) {
	latest, err := c.View(ctx)
	if err != nil {
		return false, err
	}
	edits, _ := view.history.until(latest.history)
	return slices.ContainsFunc(bookings, latest.snapshot.ChangesOf(edits).Touch), nil
}

// LastInventory is the one that this process has cached, which may be out of date or empty. It asks the database nothing.
func (c *Calendar) LastInventory() *models.Inventory {
	if v := c.cached.Load(); v != nil {
		return v.Inventory
	}
	return new(models.Inventory)
}
