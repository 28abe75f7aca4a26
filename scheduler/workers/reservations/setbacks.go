package reservations

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// lastCall is how long before its start a secured booking stops waiting for what lies over it to go away.
	lastCall = 2 * models.Minute
	// maxTries bounds how often a booking is given other nodes for no reason that can be seen.
	maxTries = 3
)

// setback takes a booking off some hosts or, if it names none, fails it.
type setback struct {
	booking *models.Booking
	// slots are those to move, and nil for all that are on the hosts.
	slots []models.Slot
	hosts models.HostSet
	why   string
}

// setbacks finds the pinned bookings that cannot stay where they are, and that the site would not itself refuse.
func (s *siteState) setbacks() (all []setback) {
	uses := s.othersUses()
	down, drained := s.unusable()
	for i := range s.bookings {
		b := &s.bookings[i]
		// A running session's jobs go on while their node drains.
		lost := down
		if b.State != models.Active || !b.IsSession() {
			lost = down.Union(drained)
		}
		for _, h := range s.holdsHere(b) {
			if hosts, why := s.mustLeave(b, h, lost, uses); len(hosts) > 0 {
				all = append(all, setback{booking: b, hosts: hosts, why: why + ": " + hostlist.Compress(s.snapshot.Inventory.HostNames(hosts))})
				break
			}
		}
	}
	return all
}

func (s *siteState) mustLeave(b *models.Booking, h models.Hold, lost models.HostSet, uses []use) (hosts models.HostSet, why string) {
	// What has time to spare and nowhere to go waits, since the obstacle may be gone by its start.
	mayGo := func(hosts models.HostSet, urgent bool) bool {
		return len(hosts) > 0 && (urgent || record.CanReseat(s.snapshot, s.now, b, hosts))
	}
	imminent := h.Start <= s.now.Add(lastCall)
	hosts = h.Hosts.Intersect(lost)
	if mayGo(hosts, imminent) {
		return hosts, "Down or drained at " + s.site.Name
	}
	unsecured := s.unsecuredHosts(b, h.Part)
	hosts = s.taken(h, uses)
	if b.State == models.Active {
		hosts = hosts.Intersect(unsecured)
	}
	if mayGo(hosts, imminent || hosts.Shared(unsecured) > 0) {
		return hosts, "In use by others at " + s.site.Name
	}
	return nil, ""
}

// taken gives the hosts of a hold that others leave no room on. Beside their cores there may be room for its own.
func (s *siteState) taken(h models.Hold, uses []use) (hosts models.HostSet) {
	for _, u := range uses {
		if u.Overlaps(h.Span) && (h.Instances == 0 || u.whole) {
			hosts = hosts.Union(u.hosts.Intersect(h.Hosts))
		}
	}
	return hosts
}

func (s *siteState) unsecuredHosts(b *models.Booking, part int) models.HostSet {
	var ids []models.ID
	for _, slot := range b.Slots() {
		if slot.Part == part && !slices.ContainsFunc(s.rows[b.ID], func(r models.Reservation) bool { return r.Covers(slot) }) {
			ids = append(ids, slot.HostID)
		}
	}
	return models.HostsOf(ids...)
}

// setbackFor blames the hosts that others are seen to use, or else all that were asked for.
func (s *siteState) setbackFor(w *want, refusal *site.Refusal) setback {
	b, hosts := w.booking, w.hosts()
	back := setback{booking: b, slots: w.slots, why: s.site.Name + " refused to reserve it: " + clipped(refusal.Reason)}
	if !refusal.Busy {
		return back
	}
	for _, u := range s.othersUses() {
		if u.Overlaps(w.Span) {
			back.hosts = back.hosts.Union(u.hosts.Intersect(hosts))
		}
	}
	if len(back.hosts) == 0 && (b.Delivery == nil || b.Delivery.Replaced.Len() < maxTries*hosts.Len()) {
		back.hosts = hosts
	}
	return back
}
