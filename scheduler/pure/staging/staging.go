// Package staging decides which images a site sends, evicts and gives up on.
// Each answer is a pure function of what is wanted, what the hosts hold and
// what is under way; it knows nothing of bookings, drivers or storage.
package staging

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
)

// attempts is how often a transfer is tried before its host is given up on.
const attempts = 4

// Want is an image that a host should have.
type Want struct {
	models.CopyKey
	Size models.Bytes
	// Kept is when its time on the link begins, and Deadline when it must be there.
	// Both are Forever for what only uses idle bandwidth.
	Kept, Deadline models.Time
}

// Task is a call to the driver that is under way, or is to be.
type Task struct {
	models.CopyKey
	Removes bool
	// Last says that the removal takes the image from the site as a whole.
	Last bool
}

// Site is all that a decision depends on.
type Site struct {
	Now      models.Time
	Settings models.ImageSettings
	// Wants may name a copy more than once, and may name those that are there.
	Wants []Want
	// Likely is a forecast, the likeliest first.
	Likely []Want
	Copies []models.ImageCopy
	Tasks  []Task
	// InUse are the copies that machines still run on, although nothing wants them any more.
	InUse map[models.CopyKey]bool
	// Catalogued are the digests of the versions that have not been deleted.
	Catalogued map[string]bool
}

// Failure is a want that is given up on.
type Failure struct {
	Want
	Why string
}

// Decision is what to do now. Yielding takes a moment, after which the site is decided on again.
type Decision struct {
	// Yield are transfers to cut off.
	Yield []models.CopyKey
	// Evict are copies that no longer count. A later decision removes them.
	Evict []models.CopyKey
	// Cleared are copies that had found the disk full, and for which something is now evicted.
	Cleared []models.CopyKey
	Send    []Want
	// Guessed says that what it sends is from the forecast.
	Guessed bool
	Remove  []Task
	GiveUp  []Failure
	// Next is when the decision would differ, if nothing else happened.
	Next models.Time
}

// Idle reports whether there is nothing to do.
func (d Decision) Idle() bool {
	return len(d.Yield)+len(d.Evict)+len(d.Cleared)+len(d.Send)+len(d.Remove)+len(d.GiveUp) == 0
}

type decider struct {
	Site
	Decision
	wants  map[models.CopyKey]Want
	copies map[models.CopyKey]*models.ImageCopy
	onHost map[models.ID][]*models.ImageCopy
	busy   map[models.CopyKey]bool
	likely map[models.CopyKey]bool
}

// Decide gives the same answer whatever the order of the site's lists.
func Decide(site Site) Decision {
	site.Copies = slices.SortedFunc(slices.Values(site.Copies), func(a, b models.ImageCopy) int { return byKey(a.CopyKey, b.CopyKey) })
	site.Tasks = slices.SortedFunc(slices.Values(site.Tasks), func(a, b Task) int { return byKey(a.CopyKey, b.CopyKey) })
	d := &decider{
		Site: site, Decision: Decision{Next: models.Forever},
		wants: map[models.CopyKey]Want{}, copies: map[models.CopyKey]*models.ImageCopy{},
		onHost: map[models.ID][]*models.ImageCopy{}, busy: map[models.CopyKey]bool{}, likely: map[models.CopyKey]bool{},
	}
	for i := range d.Copies {
		c := &d.Copies[i]
		d.copies[c.CopyKey], d.onHost[c.HostID] = c, append(d.onHost[c.HostID], c)
	}
	for _, task := range d.Tasks {
		d.busy[task.CopyKey] = true
	}
	for _, w := range d.Likely {
		d.likely[w.CopyKey] = d.Catalogued[w.Digest]
	}
	lacking := d.mergeWants()
	d.dropUnwanted()
	d.send(lacking)
	if lacking == nil {
		d.guess()
	}
	d.remove()
	return d.Decision
}

// mergeWants keeps one want for each copy, with the earliest of its times, and lists those that are not there.
func (d *decider) mergeWants() (lacking []Want) {
	for _, w := range d.Wants {
		if other, seen := d.wants[w.CopyKey]; seen {
			w.Kept, w.Deadline = min(w.Kept, other.Kept), min(w.Deadline, other.Deadline)
		}
		d.wants[w.CopyKey] = w
	}
	for key, w := range d.wants {
		if c := d.copies[key]; c == nil || !c.State.There() {
			lacking = append(lacking, w)
		}
	}
	slices.SortFunc(lacking, d.soonestFirst)
	return lacking
}

// soonestFirst puts those whose kept time has come first, then the earliest deadline.
func (d *decider) soonestFirst(a, b Want) int {
	if d.due(a) != d.due(b) {
		return cmp.Compare(a.Kept, b.Kept)
	}
	return cmp.Or(cmp.Compare(a.Deadline, b.Deadline), byKey(a.CopyKey, b.CopyKey))
}

func byKey(a, b models.CopyKey) int {
	return cmp.Or(cmp.Compare(a.HostID, b.HostID), cmp.Compare(a.Digest, b.Digest))
}

func (d *decider) due(w Want) bool { return w.Kept <= d.Now }

// waits reports whether a time is still to come, and if so asks to be decided on again then.
func (d *decider) waits(until models.Time) bool {
	if until > d.Now {
		d.Next = min(d.Next, until)
	}
	return until > d.Now
}

// BackOff is the wait after so many failures in a row. A transfer that is early spreads
// its attempts over some of the time that it has, so that a short fault costs it no host.
func BackOff(failures int, early models.Seconds) models.Seconds {
	const longest = 5 * models.Minute
	return min(longest, max(1<<min(failures-1, 16), early/8))
}
