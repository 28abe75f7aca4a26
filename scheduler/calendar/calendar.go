// Package calendar owns the calendar lock, the committer that takes it, and each
// process's cached snapshot. It knows nothing of what is being decided.
package calendar

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Calendar is one process's way to the calendar in the database.
type Calendar struct {
	// Locked is told how long each write waited for the lock, and held it.
	Locked func(waited, held time.Duration)

	store *store.Store
	clock clockwork.Clock

	cached atomic.Pointer[version]
	// advancing is held while the cached version is replaced, and from just before a commit until its version is cached.
	advancing sync.Mutex
	// loading lets one caller load while the others wait for its result.
	loading sync.Mutex
	terms   atomic.Pointer[terms]

	turns   turns
	waiting queue
}

// New gives a calendar, which is loaded when it is first used.
func New(st *store.Store, clock clockwork.Clock) *Calendar {
	return &Calendar{Locked: func(_, _ time.Duration) {}, store: st, clock: clock}
}

// Now is the time, in whole seconds.
func (c *Calendar) Now() models.Time { return models.TimeOf(c.clock.Now()) }

// Snapshot gives the calendar with every change that was committed before the call.
func (c *Calendar) Snapshot(ctx context.Context) (*plan.Snapshot, error) {
	view, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	return view.Snapshot(), nil
}

// Tidy deletes the change rows that no snapshot is old enough to need.
func (c *Calendar) Tidy(ctx context.Context) error {
	return c.store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteChangesBefore(ctx, c.Now().Add(-maxAge)) })
}
