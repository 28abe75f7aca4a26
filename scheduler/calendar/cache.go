package calendar

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// maxAge is how long a snapshot is advanced before it is loaded anew, which is
// how a long-lived process forgets the holds that have ended.
const maxAge = models.Day

// errMustLoad says that change rows alone cannot bring a snapshot up to date.
var errMustLoad = errors.New("the calendar must be loaded anew")

// version is the calendar as of one change.
type version struct {
	*plan.Snapshot
	balances models.Balances
	number   int64
	loadedAt models.Time
	history  *history
}

// history links each version to the next, so that whoever still has an old one can tell what has changed since.
// What nobody has is collected. A load begins a new chain.
type history struct {
	edits []models.Edit
	next  atomic.Pointer[history]
}

// current gives a version that is no older than the latest.
func (c *Calendar) current(ctx context.Context, latest int64) (*version, error) {
	v, err := c.catchUp(ctx, c.store, latest)
	if errors.Is(err, errMustLoad) {
		return c.load(ctx, latest)
	}
	return v, err
}

// catchUp applies the committed changes that the cache lacks, at least up to the latest.
func (c *Calendar) catchUp(ctx context.Context, st *store.Store, latest int64) (*version, error) {
	v := c.cached.Load()
	if c.usable(v) && v.number < latest {
		// If the change is this process's own, it is about to be cached.
		c.advancing.Lock()
		v = c.cached.Load()
		c.advancing.Unlock()
	}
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
	c.advancing.Lock()
	defer c.advancing.Unlock()
	if v, err = c.replay(changes); err == nil && v.number < latest {
		return nil, errMustLoad
	}
	return v, err
}

// replay advances the cache by those of some changes that it lacks.
func (c *Calendar) replay(changes []models.Change) (*version, error) {
	v := c.cached.Load()
	all := models.Change{Version: v.number}
	for _, change := range changes {
		if change.Version <= v.number {
			continue
		}
		if change.Version != all.Version+1 || change.Reload {
			return nil, errMustLoad
		}
		all.Version, all.Edits, all.Posted = change.Version, append(all.Edits, change.Edits...), all.Posted.Plus(change.Posted)
	}
	if all.Version == v.number {
		return v, nil
	}
	return c.advance(v, all, v.Apply(all.Edits...)), nil
}

// advance caches the version that follows the cached one. The caller holds advancing.
func (c *Calendar) advance(from *version, change models.Change, snapshot *plan.Snapshot) *version {
	next := &version{
		Snapshot: snapshot, balances: from.balances.Plus(change.Posted),
		number: change.Version, loadedAt: from.loadedAt, history: &history{edits: change.Edits},
	}
	from.history.next.Store(next.history)
	c.cached.Store(next)
	return next
}

func (c *Calendar) usable(v *version) bool { return v != nil && c.Now() < v.loadedAt.Add(maxAge) }

// load reads the whole calendar, unless another caller has just done so.
func (c *Calendar) load(ctx context.Context, latest int64) (*version, error) {
	c.loading.Lock()
	defer c.loading.Unlock()
	if v, err := c.catchUp(ctx, c.store, latest); !errors.Is(err, errMustLoad) {
		return v, err
	}
	v := &version{loadedAt: c.Now(), history: new(history)}
	var stored rows
	// Others wait for this load, so it outlives the caller that happened to begin it.
	ctx = context.WithoutCancel(ctx)
	err := c.store.View(ctx, func(st *store.Store) error {
		stamp, err := st.Stamp(ctx)
		if err != nil {
			return err
		}
		v.number = stamp.Version
		if v.balances, err = st.Balances(ctx); err != nil {
			return err
		}
		stored, err = readRows(ctx, st, v.loadedAt)
		return err
	})
	if err != nil {
		return nil, err
	}
	v.Snapshot = stored.snapshot()
	c.advancing.Lock()
	defer c.advancing.Unlock()
	c.cached.Store(v)
	c.terms.Store(nil) // The database may have been restored, with another count of them.
	return v, nil
}
