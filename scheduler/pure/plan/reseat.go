package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

// maxBackSteps bounds how often one sweep may take hosts from a hold that
// starts earlier, which only something immovable in the future makes necessary.
const maxBackSteps = 32

// seatHosts adds a hold on whole hosts, so many of each class.
func (d draft) seatHosts(hold models.Hold, shares []share) (draft, bool) {
	d, hold = d.add(hold)
	for _, s := range shares {
		var ok bool
		if d, ok = d.reseat(s.class, &seat{hold: d.latest(hold), missing: s.hosts}); !ok {
			return d, false
		}
	}
	return d, true
}

// seat is a hold during a sweep.
type seat struct {
	hold    models.Hold // as it is in the draft
	hosts   models.HostSet
	missing int
	// settled holds have stepped back once, and give nothing up: two could otherwise trade for ever.
	settled bool
}

// sweep gives holds the hosts of one class that they are missing, in order of
// start. A hold may take any host that is free at its own start; a later hold
// that had that host then joins the queue. So the sweep visits only what it
// must move, and stops once nothing differs.
//
// If nothing immovable starts later and the counts fit, every hold finds its
// hosts: at its start, the others in progress cannot have them all.
type sweep struct {
	draft
	class     *models.Class
	seats     map[models.ID]*seat
	queue     []*seat
	backSteps int
}

func (d draft) reseat(class *models.Class, short ...*seat) (draft, bool) {
	w := sweep{draft: d, class: class, seats: map[models.ID]*seat{}}
	for _, s := range short {
		s.hosts, w.seats[s.hold.ID] = s.hold.Hosts, s
		w.enqueue(s)
	}
	for len(w.queue) > 0 {
		s := w.queue[0]
		w.queue = w.queue[1:]
		d.spend(4)
		if !w.fill(s) {
			return d, false
		}
	}
	var edit models.Edit
	for _, id := range slices.Sorted(maps.Keys(w.seats)) {
		moved := w.seats[id].hold
		moved.Hosts = w.seats[id].hosts
		edit.Drop, edit.Put = append(edit.Drop, w.seats[id].hold), append(edit.Put, moved)
	}
	return d.apply(edit), true
}

func (w *sweep) enqueue(s *seat) {
	at, _ := slices.BinarySearchFunc(w.queue, s, func(a, b *seat) int {
		return cmp.Or(cmp.Compare(a.hold.Start, b.hold.Start), cmp.Compare(a.hold.ID, b.hold.ID))
	})
	w.queue = slices.Insert(w.queue, at, s)
}

// neighbour is a movable hold that overlaps the one being filled, with the hosts that it has now.
type neighbour struct {
	*models.Hold
	hosts models.HostSet
}

func (w *sweep) fill(s *seat) bool {
	open, earlier, later, obstructed := w.survey(s)
	free := slices.Clone(open)
	for _, n := range earlier {
		free.remove(n.hosts)
	}
	var taken models.HostSet
	switch short := s.missing - free.count(); {
	case short <= 0:
		if cached := w.preferred(w.class, &s.hold); len(cached) > 0 {
			cached = cached.Intersect(free.set())
			taken = neededLast(bitsOf(cached), later, min(s.missing, cached.Len()))
			free.remove(taken)
		}
		taken = taken.Union(neededLast(free, later, s.missing-taken.Len()))
	case !obstructed || w.backSteps == maxBackSteps || open.count() < s.missing:
		return false
	default:
		w.backSteps++
		s.settled = true
		taken = free.set()
		open.remove(taken)
		// The neighbour that ends first is the likeliest to fit before the obstacle.
		slices.SortStableFunc(earlier, func(a, b neighbour) int { return cmp.Compare(b.End, a.End) })
		taken = taken.Union(neededLast(open, earlier, short))
	}
	s.hosts, s.missing = s.hosts.Union(taken), 0
	takenBits := bitsOf(taken)
	for _, n := range slices.Concat(earlier, later) {
		if lost := takenBits.shared(n.hosts); lost > 0 {
			w.displace(n, taken, lost)
		}
	}
	return true
}

// survey finds the hosts that nothing immovable keeps from a hold, its movable
// neighbours in order of start, and whether something immovable starts during it.
func (w *sweep) survey(s *seat) (open hostBits, earlier, later []neighbour, obstructed bool) {
	open = bitsOf(w.class.Hosts)
	for h := range w.occupying(s.hold.SiteID, s.hold.Span, anyKind...) {
		n, fixed := neighbour{h, h.Hosts}, kindOf(h) != movable
		if other := w.seats[h.ID]; other != nil {
			n.hosts, fixed = other.hosts, other.settled || other == s
		}
		switch startsLater := h.Start > s.hold.Start; {
		case fixed:
			open.remove(n.hosts)
			obstructed = obstructed || startsLater
		case startsLater:
			later = append(later, n)
		default:
			earlier = append(earlier, n)
		}
	}
	return open, earlier, later, obstructed
}

// neededLast picks n of the hosts, sparing those of the neighbours in turn for as long as enough are left.
func neededLast(hosts hostBits, neighbours []neighbour, n int) models.HostSet {
	left := hosts.count()
	for _, next := range neighbours {
		theirs := hosts.shared(next.hosts)
		if left-theirs < n {
			all := hosts.set()
			rest := all.Without(next.hosts)
			return rest.Union(all.Intersect(next.hosts).First(n - rest.Len()))
		}
		if theirs > 0 {
			left -= hosts.remove(next.hosts)
		}
	}
	return hosts.set().First(n)
}

func (w *sweep) displace(n neighbour, taken models.HostSet, lost int) {
	s := w.seats[n.ID]
	if s == nil {
		s = &seat{hold: *n.Hold}
		w.seats[n.ID] = s
	}
	if s.missing == 0 {
		w.enqueue(s)
	}
	s.hosts, s.missing = n.hosts.Without(taken), s.missing+lost
}
