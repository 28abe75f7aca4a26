package staging

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
)

// failureShown is how long a booking's failed transfer stays on record.
const failureShown = models.Hour

// room is what it takes to fit one more copy on a host.
type room struct {
	victims []*models.ImageCopy
	// awaited says that there is room once the victims, and those evicted before, are gone.
	awaited bool
	lacking bool
}

// roomFor evicts the least recently used. On a full disk, the cache's size says nothing, so it frees what it can of the image's size.
func (d *decider) roomFor(w Want, last models.ImageCopy) room {
	used, leaving, evictable := d.cacheOf(w.HostID, w.Digest)
	short := used + w.Size - d.Settings.Cache
	if last.Full {
		short = max(short, min(w.Size, leaving+sizeOf(evictable)), 1)
	}
	if short > leaving+sizeOf(evictable) {
		return room{lacking: true}
	}
	// After a failure, the next attempt waits for the copies that are leaving, since it may need their room.
	return room{victims: enough(evictable, short-leaving), awaited: short > 0 || leaving > 0 && last.Failures > 0}
}

// cacheOf sums a host's copies but one, and lists those that may be evicted, the least recently used first and the likely last.
func (d *decider) cacheOf(host models.ID, except string) (used, leaving models.Bytes, evictable []*models.ImageCopy) {
	for _, c := range d.onHost[host] {
		if c.Digest == except || c.State == models.CopyWaiting || c.State == models.CopyFailed {
			continue
		}
		used += c.Size
		switch {
		// Nobody waits for a removal that keeps failing.
		case (c.State == models.CopyRemoving && c.Failures < attempts || c.State == models.CopySending) && !d.needed(c):
			leaving += c.Size
		case c.State.There() && !c.Pinned && !d.needed(c):
			evictable = append(evictable, c)
		}
	}
	slices.SortStableFunc(evictable, func(a, b *models.ImageCopy) int {
		if d.likely[a.CopyKey] != d.likely[b.CopyKey] {
			return map[bool]int{true: 1, false: -1}[d.likely[a.CopyKey]]
		}
		return cmp.Compare(a.UsedAt, b.UsedAt)
	})
	return used, leaving, evictable
}

func (d *decider) needed(c *models.ImageCopy) bool {
	_, wanted := d.wants[c.CopyKey]
	return wanted || d.InUse[c.CopyKey]
}

func sizeOf(copies []*models.ImageCopy) (size models.Bytes) {
	for _, c := range copies {
		size += c.Size
	}
	return size
}

// enough gives the first copies that make up a size, or all.
func enough(copies []*models.ImageCopy, size models.Bytes) (first []*models.ImageCopy) {
	for i := 0; i < len(copies) && size > 0; i++ {
		first, size = append(first, copies[i]), size-copies[i].Size
	}
	return first
}

// evict leaves the removal to a later decision, which is made once the eviction is stored.
func (d *decider) evict(copies ...*models.ImageCopy) {
	for _, c := range copies {
		c.State, c.Failures, d.busy[c.CopyKey] = models.CopyRemoving, 0, true
		d.Evict = append(d.Evict, c.CopyKey)
	}
}

// dropUnwanted evicts deleted images, transfers that nothing wants any more, and what overfills a cache that was made smaller.
func (d *decider) dropUnwanted() {
	for i := range d.Copies {
		c := &d.Copies[i]
		switch {
		case d.needed(c) || d.busy[c.CopyKey] || c.State == models.CopyRemoving:
		// A guess that has failed is remembered for a while, so that it is not made again at once.
		case d.likely[c.CopyKey] && c.State == models.CopyWaiting && d.waits(c.Since.Add(failureShown)):
		case !d.Catalogued[c.Digest], c.State == models.CopyWaiting, c.State == models.CopySending,
			c.State == models.CopyFailed && c.Origin != models.ByHand && !d.waits(c.Since.Add(failureShown)):
			d.evict(c)
		}
	}
	for i, c := range d.Copies {
		if i == 0 || c.HostID != d.Copies[i-1].HostID {
			used, leaving, evictable := d.cacheOf(c.HostID, "")
			d.evict(enough(evictable, used-leaving-d.Settings.Cache)...)
		}
	}
}

// remove takes each image from one host at a time, so that exactly one removal is the last.
func (d *decider) remove() {
	free, going, holders := d.Settings.AtOnce, map[string]bool{}, map[string]int{}
	for _, task := range d.Tasks {
		if task.Removes {
			free, going[task.Digest] = free-1, true
		}
	}
	for _, c := range d.copies {
		if c.State != models.CopyFailed {
			holders[c.Digest]++
		}
	}
	for i := range d.Copies {
		c := &d.Copies[i]
		if c.State == models.CopyRemoving && !d.needed(c) && !d.busy[c.CopyKey] && !d.waits(c.RetryAt) && !going[c.Digest] && free > 0 {
			free, going[c.Digest] = free-1, true
			d.Remove = append(d.Remove, Task{CopyKey: c.CopyKey, Removes: true, Last: holders[c.Digest] == 1})
		}
	}
}
