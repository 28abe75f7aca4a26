package datasets

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// action is one thing to store under the lock. It may give a task to start once that is committed.
type action func(context.Context, *calendar.Tx) (*task, error)

func saving(c models.DatasetCopy) action {
	return func(ctx context.Context, tx *calendar.Tx) (*task, error) { return nil, save(ctx, tx, c) }
}

// nextAction gives the first thing that the site needs, or nil.
func (s *siteState) nextAction() action {
	for _, name := range slices.Sorted(maps.Keys(s.copies)) {
		if act := s.tend(s.copies[name]); act != nil {
			return act
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.waiting)) {
		if act := s.supply(s.dataset(name)); act != nil {
			return act
		}
	}
	return s.evict(0) // The space may have been lowered.
}

// tend looks after a copy that is stored.
func (s *siteState) tend(c models.DatasetCopy) action {
	busy := s.tasks[c.Dataset] != nil
	if c.State == models.DataRemoving {
		if busy || !s.due(c.RetryAt) {
			return nil
		}
		return s.beginning(&task{kind: removes, copy: c})
	}
	if noted, news := s.withErasure(c); news {
		return saving(noted)
	}
	if !s.inUse(c.Dataset) && !s.worthKeeping(c) {
		return saving(markedForRemoval(c, s.now))
	}
	if c.State != models.DataHeld || busy {
		return nil
	}
	// A site may purge its scratch space, so a copy is looked at again while there is time to replace it.
	for _, r := range s.readers[c.Dataset] {
		if at := max(r.Since, r.Start.Add(-s.site.Settings.Data.Ahead)); c.UsedAt < at && s.due(at) {
			return s.beginning(&task{kind: probes, copy: c})
		}
	}
	if spare := s.transfers(c.Dataset); spare != nil {
		return func(ctx context.Context, tx *calendar.Tx) (*task, error) { return nil, release(ctx, tx, spare) }
	}
	return nil
}

// worthKeeping judges a copy that nobody reads now.
func (s *siteState) worthKeeping(c models.DatasetCopy) bool {
	dataset := s.dataset(c.Dataset)
	return c.State == models.DataHeld && c.EraseFor == nil && dataset != nil &&
		!dataset.Rules.Erase && !dataset.Rules.Forbids(s.site.Name) && dataset.PathAt(s.site) == c.Path
}

func (s *siteState) beginning(t *task) action {
	t.site = s.site
	return func(context.Context, *calendar.Tx) (*task, error) { return t, nil }
}

// taken is how much of the space the copies have, with or without those that are on their way out.
func (s *siteState) taken(leaving bool) (size models.Bytes) {
	for _, c := range s.copies {
		if leaving || c.State != models.DataRemoving {
			size += c.Size
		}
	}
	return size
}

// evict makes room for so many bytes more. It takes first what no booking will read, and of that the least recently used.
func (s *siteState) evict(room models.Bytes) action {
	if s.taken(false)+room <= s.site.Settings.Data.Space {
		return nil
	}
	idle := slices.DeleteFunc(slices.Collect(maps.Values(s.copies)), func(c models.DatasetCopy) bool {
		return c.State != models.DataHeld || s.inUse(c.Dataset)
	})
	if len(idle) == 0 {
		return nil
	}
	later := map[bool]int{true: 1}
	return saving(markedForRemoval(slices.MinFunc(idle, func(a, b models.DatasetCopy) int {
		return cmp.Or(cmp.Compare(later[s.wanted[a.Dataset]], later[s.wanted[b.Dataset]]), cmp.Compare(a.UsedAt, b.UsedAt), cmp.Compare(a.Dataset, b.Dataset))
	}), s.now))
}

// release gives back bandwidth that is no longer needed.
func release(ctx context.Context, tx *calendar.Tx, holds []models.Hold) error {
	if len(holds) == 0 {
		return nil
	}
	if err := tx.Apply(ctx, models.Edit{Drop: holds}); err != nil {
		return err
	}
	return tx.RoomFreed(ctx, tx.Now)
}
