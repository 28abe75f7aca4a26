// Package watch lets a duty skip what found no room, until something happens that could make some. It
// remembers only in memory, and reads the calendar's change rows. So a process that has just started looks at
// everything, and one whose duty another worker has been doing misses nothing.
package watch

import (
	"context"
	"maps"
	"sync"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	// rulesLast is how long a refusal by the rules is believed, since time alone can lift one.
	rulesLast = models.Minute
	// maxChanges is where reading the changes would cost more than looking at everything.
	maxChanges = 2000
)

// List has the things that one duty has found no room for, each under a key that changes when it does.
// A pass calls Begin, and only then takes the views that it searches on.
type List[K comparable] struct {
	// Longest is how long a lack of room is believed, in case room appears in a way that no change shows.
	Longest models.Seconds

	passing sync.Mutex
	seen    store.Stamp
	now     models.Time
	waiting map[K]entry
	// own is the room that the present pass has freed.
	own *freed
}

type entry struct {
	Want
	ruledOut bool
	until    models.Time
}

// Begin forgets whatever the changes since the last pass could have made room for. The pass must call end, unless there is an error.
func (l *List[K]) Begin(ctx context.Context, st *store.Store, now models.Time) (end func(), err error) {
	l.passing.Lock()
	if err := l.catchUp(ctx, st, now); err != nil {
		l.passing.Unlock()
		return nil, err
	}
	return l.passing.Unlock, nil
}

func (l *List[K]) catchUp(ctx context.Context, st *store.Store, now models.Time) error {
	stamp, err := st.Stamp(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(l.waiting, func(_ K, e entry) bool { return e.until <= now })
	l.own = freedBy(nil)
	missed := stamp.Version - l.seen.Version
	if len(l.waiting) == 0 || stamp.Terms != l.seen.Terms || missed < 0 || missed > maxChanges {
		l.seen, l.now, l.waiting = stamp, now, map[K]entry{}
		return nil
	}
	changes, err := st.ChangesSince(ctx, l.seen.Version)
	if err != nil {
		return err
	}
	freed := freedBy(changes)
	freed.anything = freed.anything || missed > 0 && (len(changes) == 0 || changes[0].Version != l.seen.Version+1)
	maps.DeleteFunc(l.waiting, func(_ K, e entry) bool { return freed.couldServe(e) })
	l.seen, l.now = stamp, now
	return nil
}

// Has reports whether something is still known to have no room.
func (l *List[K]) Has(key K) bool {
	e, has := l.waiting[key]
	return has && !l.own.couldServe(e)
}

// Freed tells of holds that the pass itself has dropped, so that what comes later in it is looked at without waiting for the next.
func (l *List[K]) Freed(holds []models.Hold) { l.own.add(models.Edit{Drop: holds}) }

// Add notes that something has no room. If it is ruled out, there was room, and a quota, a budget or another rule kept it from that.
func (l *List[K]) Add(key K, want Want, ruledOut bool) {
	lasts := l.Longest
	if ruledOut {
		lasts = rulesLast
	}
	l.waiting[key] = entry{want, ruledOut, l.now.Add(lasts)}
}
