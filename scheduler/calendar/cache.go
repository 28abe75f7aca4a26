package calendar

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// errMustLoad says that change rows alone cannot bring a snapshot up to date.
var errMustLoad = errors.New("more than changes must be read")

// version is the calendar as of one change.
type version struct {
	*plan.Snapshot
	balances models.Balances
	number   int64
	loadedAt models.Time
	history  *history
}

// history links each version to the next, so that whoever still has an old one can tell what has changed since.
// What nobody has is collected. A load, or a change to the inventory, begins a new chain.
type history struct {
	edits []models.Edit
	next  atomic.Pointer[history]
}

// until gives the edits that lead to a later version, if that is on the same chain.
func (h *history) until(later *history) (edits []models.Edit, known bool) {
	for h != later {
		if h == nil {
			return nil, false
		}
		if h = h.next.Load(); h != nil {
			edits = append(edits, h.edits...)
		}
	}
	return edits, true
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
	if v != nil && v.number < latest {
		// If the change is this process's own, it is about to be cached.
		c.advancing.Lock()
		v = c.cached.Load()
		c.advancing.Unlock()
	}
	if v == nil {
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
