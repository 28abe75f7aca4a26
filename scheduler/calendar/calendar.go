// Package calendar owns the calendar lock, the transaction under it and each
// process's cached snapshot. It knows nothing of what is being decided.
package calendar

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// maxAge is how long a snapshot is advanced before it is loaded anew, which is
// how a long-lived process forgets the holds that have ended.
const maxAge = models.Day

// errMustLoad says that change rows alone cannot bring a snapshot up to date.
var errMustLoad = errors.New("the calendar must be loaded anew")

// Calendar is one process's way to the calendar in the database.
type Calendar struct {
	// Locked is told how long each write waited for the lock, and held it.
	Locked func(waited, held time.Duration)

	store *store.Store
	clock clockwork.Clock

	cached atomic.Pointer[version]
	// loading lets one caller load while the others wait for its result.
	loading sync.Mutex
	// turn queues this process's writers, so that they do not each take a
	// connection from the readers only to wait for the lock.
	turn chan struct{}
}

// version is the calendar as of one change.
type version struct {
	*plan.Snapshot
	number   int64
	loadedAt models.Time
}

// New gives a calendar, which is loaded when it is first used.
func New(st *store.Store, clock clockwork.Clock) *Calendar {
	return &Calendar{Locked: func(_, _ time.Duration) {}, store: st, clock: clock, turn: make(chan struct{}, 1)}
}

// Now is the time, in whole seconds.
func (c *Calendar) Now() models.Time { return models.TimeOf(c.clock.Now()) }

// Snapshot gives the calendar with every change that was committed before the call.
func (c *Calendar) Snapshot(ctx context.Context) (*plan.Snapshot, error) {
	v, err := c.current(ctx)
	if err != nil {
		return nil, err
	}
	return v.Snapshot, nil
}

// Tidy deletes the change rows that no snapshot is old enough to need.
func (c *Calendar) Tidy(ctx context.Context) error {
	return c.store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteChangesBefore(ctx, c.Now().Add(-maxAge)) })
}

func (c *Calendar) current(ctx context.Context) (*version, error) {
	latest, err := c.store.CalendarVersion(ctx)
	if err != nil {
		return nil, err
	}
	v, err := c.catchUp(ctx, c.store, latest)
	if errors.Is(err, errMustLoad) {
		return c.load(ctx, latest)
	}
	return v, err
}

// catchUp applies the committed changes that the cache lacks, at least up to the latest.
func (c *Calendar) catchUp(ctx context.Context, st *store.Store, latest int64) (*version, error) {
	v := c.cached.Load()
	if !c.usable(v) {
		return nil, errMustLoad
	}
	if v.number >= latest {
		return v, nil
	}
	changes, err := st.ChangesSince(ctx, v.number)
	if err != nil {
		return nil, err
	}
	number := v.number
	var edits []models.Edit
	for _, change := range changes {
		if number++; change.Version != number || change.Reload {
			return nil, errMustLoad
		}
		edits = append(edits, change.Edits...)
	}
	if number < latest {
		return nil, errMustLoad
	}
	next := &version{v.Apply(edits...), number, v.loadedAt}
	c.publish(next)
	return next, nil
}

func (c *Calendar) usable(v *version) bool { return v != nil && c.Now() < v.loadedAt.Add(maxAge) }

// load reads the whole calendar, unless another caller has just done so.
func (c *Calendar) load(ctx context.Context, latest int64) (*version, error) {
	c.loading.Lock()
	defer c.loading.Unlock()
	if v, err := c.catchUp(ctx, c.store, latest); !errors.Is(err, errMustLoad) {
		return v, err
	}
	v := &version{loadedAt: c.Now()}
	var stored rows
	// Others wait for this load, so it outlives the caller that happened to begin it.
	ctx = context.WithoutCancel(ctx)
	err := c.store.View(ctx, func(st *store.Store) (err error) {
		if v.number, err = st.CalendarVersion(ctx); err != nil {
			return err
		}
		stored, err = readRows(ctx, st, v.loadedAt)
		return err
	})
	if err != nil {
		return nil, err
	}
	v.Snapshot = stored.snapshot()
	c.cached.Store(v)
	return v, nil
}

// publish caches a version unless a later one, or a later load, is there.
func (c *Calendar) publish(v *version) {
	for {
		old := c.cached.Load()
		if old.number >= v.number || old.loadedAt > v.loadedAt || c.cached.CompareAndSwap(old, v) {
			return
		}
	}
}
