package runner

import (
	"sync"
	"sync/atomic"

	"github.com/berth-portal/berth/models"
)

// line is a queue in which people take turns, so that one person's thousands are not all ahead of another's one.
type line[T any] struct {
	people  []models.ID
	waiting map[models.ID][]T
}

func (l *line[T]) push(person models.ID, item T) {
	if l.waiting == nil {
		l.waiting = map[models.ID][]T{}
	}
	if l.waiting[person] == nil {
		l.people = append(l.people, person)
	}
	l.waiting[person] = append(l.waiting[person], item)
}

// take gives the next few, or none if the line is empty.
func (l *line[T]) take(most int) (items []T) {
	for len(items) < most && len(l.people) > 0 {
		person := l.people[0]
		own := l.waiting[person]
		items, l.people = append(items, own[0]), l.people[1:]
		if len(own) == 1 {
			delete(l.waiting, person)
			continue
		}
		l.waiting[person], l.people = own[1:], append(l.people, person)
	}
	return items
}

const (
	// visitsPerSite bounds how many visits to bookings with the same sites one worker has under way.
	visitsPerSite = 20
	// visitsPerPerson leaves room for others at a slow site, where even the first in line would wait for a call to end.
	visitsPerPerson = 16
)

// gate lets a few visits at a time be busy with a site.
type gate struct {
	lock    sync.Mutex
	inside  int
	each    map[models.ID]int
	waiting line[entrant]
	// overShare are those who reached the front while their person had a full share inside.
	overShare map[models.ID][]entrant
	// hurrying counts the visits that look again and again at a session that is getting ready.
	hurrying atomic.Int64
}

type entrant struct {
	person   models.ID
	admitted chan struct{}
}

func newGate() *gate { return &gate{each: map[models.ID]int{}, overShare: map[models.ID][]entrant{}} }

func (g *gate) enter(person models.ID) {
	e := entrant{person, make(chan struct{})}
	g.lock.Lock()
	g.waiting.push(person, e)
	g.admit()
	g.lock.Unlock()
	<-e.admitted
}

func (g *gate) leave(person models.ID) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.inside--
	g.each[person]--
	if g.each[person] == 0 {
		delete(g.each, person)
	}
	if over := g.overShare[person]; len(over) > 0 {
		g.waiting.push(person, over[0])
		g.overShare[person] = over[1:]
	} else {
		delete(g.overShare, person)
	}
	g.admit()
}

func (g *gate) admit() {
	for g.inside < visitsPerSite {
		next := g.waiting.take(1)
		if next == nil {
			return
		}
		e := next[0]
		if g.each[e.person] == visitsPerPerson {
			g.overShare[e.person] = append(g.overShare[e.person], e)
			continue
		}
		g.inside++
		g.each[e.person]++
		close(e.admitted)
	}
}

// maxBatch keeps a transaction short enough that whoever is next does not notice it.
const maxBatch = 100

// batcher gathers what many goroutines ask for while it is busy, and does that together. One that asks alone does not wait.
type batcher[T any] struct {
	lock    sync.Mutex
	waiting line[asked[T]]
	busy    bool
}

type asked[T any] struct {
	item T
	done chan struct{}
}

// do returns once the item has been in a batch. All callers give the same two functions,
// of which pause comes before each batch is gathered.
func (b *batcher[T]) do(person models.ID, item T, pause func(), handle func([]T)) {
	done := make(chan struct{})
	b.lock.Lock()
	b.waiting.push(person, asked[T]{item, done})
	if !b.busy {
		b.busy = true
		go b.work(pause, handle)
	}
	b.lock.Unlock()
	<-done
}

func (b *batcher[T]) work(pause func(), handle func([]T)) {
	for busy := true; busy; {
		pause()
		b.lock.Lock()
		batch := b.waiting.take(maxBatch)
		b.lock.Unlock()

		items := make([]T, len(batch))
		for i, a := range batch {
			items[i] = a.item
		}
		handle(items)
		for _, a := range batch {
			close(a.done)
		}

		b.lock.Lock()
		b.busy = len(b.waiting.people) > 0
		busy = b.busy
		b.lock.Unlock()
	}
}
