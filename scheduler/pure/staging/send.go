package staging

import (
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

// link is the site's bandwidth, as one decision shares it out.
type link struct {
	// free is how many more transfers may run.
	free int
	// relayed counts the hosts in each image's relay. It is nil at a site that has none.
	relayed map[string]int
	// claimed says that a transfer whose kept time has come can use it, so that no other may.
	claimed bool
	// clearing are the hosts on which room is being made, which later wants must not take.
	clearing map[models.ID]bool
}

// admits reports whether a copy may be begun. One that joins a relay takes nothing of the link.
func (l *link) admits(digest string) bool {
	if hosts := l.relayed[digest]; hosts > 0 {
		return hosts < models.MaxRelayed
	}
	return l.free > 0
}

func (l *link) take(digest string) {
	if l.relayed[digest] == 0 {
		l.free--
	}
	if l.relayed != nil {
		l.relayed[digest]++
	}
}

// send takes the wants in order, and then cuts off the transfers that are in the way or are no longer wanted.
func (d *decider) send(lacking []Want) {
	l := link{free: d.Settings.AtOnce, clearing: map[models.ID]bool{}}
	if d.Settings.Relays() {
		l.relayed = map[string]int{}
	}
	for _, task := range d.Tasks {
		if !task.Removes {
			w, wanted := d.wants[task.CopyKey]
			l.take(task.Digest)
			l.claimed = l.claimed || wanted && d.due(w)
		}
	}
	for _, w := range lacking {
		d.waits(w.Kept)
		if !d.busy[w.CopyKey] {
			d.consider(w, &l)
		}
	}
	for _, task := range d.Tasks {
		w, wanted := d.wants[task.CopyKey]
		if guess := !wanted && d.likely[task.CopyKey] && lacking == nil; !task.Removes && !guess && (!wanted || l.claimed && !d.due(w)) {
			d.Yield = append(d.Yield, task.CopyKey)
		}
	}
}

func (d *decider) consider(w Want, l *link) {
	var last models.ImageCopy
	if c := d.copies[w.CopyKey]; c != nil && c.State == models.CopyWaiting && c.Origin != models.ByForecast {
		last = *c
	}
	switch {
	case w.Size > d.Settings.Cache:
		d.giveUp(w, fmt.Sprintf("it is larger than a host's cache of %s", d.Settings.Cache))
		return
	case last.Failures >= attempts:
		d.giveUp(w, fmt.Sprintf("%d transfers failed, the last with: %s", last.Failures, last.Error))
		return
	case d.waits(last.RetryAt), l.claimed && !d.due(w):
		return
	}
	room := d.roomFor(w, last)
	if room.lacking {
		d.noRoom(w, last.Full)
		return
	}
	l.claimed = l.claimed || d.due(w)
	if !l.admits(w.Digest) || l.clearing[w.HostID] {
		return
	}
	l.take(w.Digest)
	if room.awaited || slices.ContainsFunc(d.Tasks, func(t Task) bool { return t.Last && t.Digest == w.Digest }) {
		l.clearing[w.HostID] = true
		d.evict(room.victims...)
		if last.Full {
			d.Cleared = append(d.Cleared, w.CopyKey)
		}
		return
	}
	d.begin(w)
}

// guess sends the likeliest copy that is missing, once nothing else is under way. One at a time loses least by being cut off.
func (d *decider) guess() {
	if len(d.Tasks)+len(d.Evict) > 0 {
		return
	}
	for _, w := range d.Likely {
		c := d.copies[w.CopyKey]
		if !d.likely[w.CopyKey] || c != nil && (c.State != models.CopyWaiting || c.Failures > 0) {
			continue
		}
		used, leaving, evictable := d.cacheOf(w.HostID, w.Digest)
		evictable = slices.DeleteFunc(evictable, func(c *models.ImageCopy) bool { return d.likely[c.CopyKey] || c.Origin == models.ByHand })
		switch short := used + w.Size - d.Settings.Cache; {
		case short <= 0:
			d.begin(w)
			d.Guessed = true
			return
		case leaving == 0 && short <= sizeOf(evictable):
			d.evict(enough(evictable, short)...)
			return
		}
	}
}

func (d *decider) begin(w Want) {
	c := d.copies[w.CopyKey]
	if c == nil {
		c = &models.ImageCopy{CopyKey: w.CopyKey}
		d.copies[w.CopyKey], d.onHost[w.HostID] = c, append(d.onHost[w.HostID], c)
	}
	c.State, c.Size, d.busy[w.CopyKey] = models.CopySending, w.Size, true
	d.Send = append(d.Send, w)
}

// noRoom lets a booking that is early wait, since those before it may yet end and free the cache.
func (d *decider) noRoom(w Want, diskFull bool) {
	switch {
	case diskFull:
		d.giveUp(w, "the disk is full, and nothing can be evicted")
	case d.due(w) || w.Kept == models.Forever:
		d.giveUp(w, fmt.Sprintf("the cache of %s is full of images that are pinned or needed", d.Settings.Cache))
	}
}

func (d *decider) giveUp(w Want, why string) { d.GiveUp = append(d.GiveUp, Failure{w, why}) }
