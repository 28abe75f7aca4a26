package reservations

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/pure/plan"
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
	// isSeen says that the calendar has the cause.
	isSeen bool
	// losesJobs says that members' jobs wait in a reservation that must be made anew.
	losesJobs bool
}

// setbacks finds the pinned bookings that cannot stay where they are, and that the site would not itself refuse.
func (s *siteState) setbacks() (all []setback) {
	down, drained := s.unusable()
	for i := range s.bookings {
		b := &s.bookings[i]
		lost := down.Union(drained)
		switch {
		case b.State != models.Active:
		case b.IsSession() || s.hasJobs(b, true):
			lost = down // Jobs go on while their node drains.
		default:
			lost = lost.Without(s.closedForNow(drained))
		}
		for _, h := range s.holdsHere(b) {
			if hosts, why := s.mustLeave(b, h, lost, down.Union(drained)); len(hosts) > 0 {
				all = append(all, setback{booking: b, hosts: hosts, why: why + ": " + s.names(hosts), isSeen: true, losesJobs: s.losesJobs(b, h)})
				break
			}
		}
	}
	return all
}

func (s *siteState) mustLeave(b *models.Booking, h models.Hold, lost, unusable models.HostSet) (hosts models.HostSet, why string) {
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
	crowding := s.snapshot.Crowded(&h, s.now, len(unsecured) == 0)
	hosts = crowding.Hosts().Without(unusable)
	if b.State == models.Active {
		hosts = hosts.Intersect(unsecured)
	}
	// A reservation that has its cores is still of use, and its owner is told of the rest.
	if !b.IsSession() && len(unsecured) == 0 && len(crowding.Taken) == 0 {
		if s.losesJobs(b, h) {
			return nil, ""
		}
		imminent = false
	}
	if mayGo(hosts, imminent || hosts.Shared(unsecured) > 0) {
		return hosts, s.whyCrowded(crowding)
	}
	return nil, ""
}

// closedForNow gives those of some hosts that are drained only since they do not respond, or since their partitions are closed.
func (s *siteState) closedForNow(drained models.HostSet) models.HostSet {
	var ids []models.ID
	for _, host := range s.snapshot.Inventory.Hosts(drained) {
		if node := s.node(host.Name); (node.Drained == "" || node.Silent) && s.site.Settings.Slurm.Lends(node.Partitions) {
			ids = append(ids, host.ID)
		}
	}
	return models.HostsOf(ids...)
}

// hasJobs reports whether a booking's reservations have jobs that run, or else that wait.
func (s *siteState) hasJobs(b *models.Booking, running bool) bool {
	return slices.ContainsFunc(s.rows[b.ID], func(row models.Reservation) bool {
		return slices.ContainsFunc(s.jobsIn[row.Name], func(job site.Job) bool { return job.Running == running })
	})
}

// losesJobs reports whether other hosts for a hold would cancel jobs, since Slurm cannot move a reservation of cores.
func (s *siteState) losesJobs(b *models.Booking, h models.Hold) bool {
	return h.Instances > 0 && !b.IsSession() && s.hasJobs(b, false)
}

func (s *siteState) whyCrowded(crowding plan.Crowding) string {
	if len(crowding.Taken) > 0 {
		return "In use by others, or closed by them, at " + s.site.Name
	}
	return "Others' jobs at " + s.site.Name + " leave too little memory, or too few cores or GPUs"
}

func (s *siteState) names(hosts models.HostSet) string {
	return hostlist.Compress(s.snapshot.Inventory.HostNames(hosts))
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

// setbackFor blames the hosts that others are seen to crowd, or else all that were asked for.
func (s *siteState) setbackFor(w *want, refusal *site.Refusal) setback {
	b, hosts := w.booking, w.hosts()
	back := setback{booking: b, slots: w.slots, why: s.site.Name + " refused to reserve it: " + clipped(refusal.Reason)}
	if !refusal.Busy {
		return back
	}
	for _, h := range s.holdsHere(b) {
		back.hosts = back.hosts.Union(s.snapshot.Crowded(&h, s.now, false).Hosts().Intersect(hosts))
	}
	if len(back.hosts) == 0 && (b.Delivery == nil || b.Delivery.Replaced.Len() < maxTries*hosts.Len()) {
		back.hosts = hosts
	}
	return back
}
