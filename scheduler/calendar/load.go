package calendar

import (
	"context"
	"errors"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	// maxAge is how long a snapshot is advanced before it is loaded anew, which is
	// how a long-lived process forgets the holds that have ended.
	maxAge = models.Day
	// freshenEvery keeps an idle process near enough that its next request has little to catch up on.
	freshenEvery = time.Minute
)

// errGap says that some change rows have been deleted.
var errGap = errors.New("change rows are missing")

// load reads what change rows do not say, unless another caller has just done so. That is the inventory, if it
// has changed. Only a process that has no snapshot, or one too old for the rows that are left, reads the holds.
func (c *Calendar) load(ctx context.Context, latest int64) (*version, error) {
	c.loading.Lock()
	defer c.loading.Unlock()
	if v, err := c.catchUp(ctx, c.store, latest); !errors.Is(err, errMustLoad) {
		return v, err
	}
	// Others wait for this load, so it outlives the caller that happened to begin it.
	ctx = context.WithoutCancel(ctx)
	v, err := c.follow(ctx, c.cached.Load())
	if errors.Is(err, errGap) {
		v, err = c.readAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	c.replace(v)
	return v, nil
}

func (c *Calendar) replace(v *version) {
	c.advancing.Lock()
	defer c.advancing.Unlock()
	c.cached.Store(v)
	c.terms.Store(nil) // A backup that was restored into a serving portal has another count of them.
}

// follow brings a version up to date with the changes since, and with the inventory as it is after them.
func (c *Calendar) follow(ctx context.Context, from *version) (*version, error) {
	if from == nil {
		return nil, errGap
	}
	var changes []models.Change
	var stored inventoryRows
	err := c.store.View(ctx, func(st *store.Store) error {
		stamp, err := st.Stamp(ctx)
		if err != nil {
			return err
		}
		if changes, err = st.ChangesSince(ctx, from.number); err != nil {
			return err
		}
		if from.number+int64(len(changes)) != stamp.Version {
			return errGap
		}
		stored, err = readInventory(ctx, st)
		return err
	})
	if err != nil {
		return nil, err
	}
	next := &version{number: from.number + int64(len(changes)), loadedAt: from.loadedAt, history: new(history)}
	var edits []models.Edit
	var posted models.Balances
	for _, change := range changes {
		edits, posted = append(edits, change.Edits...), posted.Plus(change.Posted)
	}
	next.Snapshot, next.balances = stored.under(from.Snapshot, edits...), from.balances.Plus(posted)
	return next, nil
}

// readAll reads the whole calendar.
func (c *Calendar) readAll(ctx context.Context) (*version, error) {
	v := &version{loadedAt: c.Now(), history: new(history)}
	var stored rows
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
	return v, nil
}

// KeepFresh calls Freshen until the context ends. A process that lives for long must run it.
func (c *Calendar) KeepFresh(ctx context.Context, failed func(error)) {
	ticker := c.clock.NewTicker(freshenEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.Chan():
		}
		if err := c.Freshen(ctx); err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
}

// Freshen catches up, and loads the calendar anew once its snapshot is a day old. Requests go on with the old one meanwhile.
func (c *Calendar) Freshen(ctx context.Context) error {
	if _, err := c.View(ctx); err != nil || c.Now() < c.cached.Load().loadedAt.Add(maxAge) {
		return err
	}
	v, err := c.readAll(ctx)
	if err != nil {
		return err
	}
	// What was committed during the reading is applied here, and not by the next writer under the lock.
	if v, err = c.follow(ctx, v); err != nil {
		return err
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	c.replace(v)
	return nil
}
