package queues

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// federation is a snapshot as joint allocation sees it. Sites and classes have their places in the inventory.
type federation struct {
	coalloc.Federation
	snapshot *plan.Snapshot
	// eases and clears are when the first and the last booking that loads an uplink are due to end.
	eases, clears models.Time
}

func (p *pass) readFederation(ctx context.Context, snapshot *plan.Snapshot) (*federation, error) {
	inv, f := snapshot.Inventory, &federation{snapshot: snapshot, eases: models.Forever}
	for _, site := range inv.Sites {
		f.Uplinks = append(f.Uplinks, coalloc.Uplink{Capacity: float64(site.Settings.Uplink)})
	}
	for _, class := range inv.Classes {
		site := slices.IndexFunc(inv.Sites, func(s models.Site) bool { return s.ID == class.SiteID })
		f.Classes = append(f.Classes, coalloc.Class{Site: site, Speed: class.CoreSpeed()})
	}
	split, err := p.store.SplitWork(ctx)
	for i := range split {
		f.carry(&split[i])
	}
	return f, err
}

// carry puts a booking that has been split on its sites' uplinks.
func (f *federation) carry(b *models.Booking) {
	loads := make([]float64, len(f.Uplinks))
	for _, part := range b.Parts {
		site := slices.IndexFunc(f.snapshot.Inventory.Sites, func(s models.Site) bool { return s.Name == part.Site })
		if job := (coalloc.Job{Tasks: part.SplitOf, Bandwidth: float64(b.Queue.Profile.Bandwidth)}); site >= 0 && job.Tasks > 0 && job.Bandwidth > 0 {
			loads[site] += job.Load(min(job.Tasks, part.Hosts+part.Instances))
			f.eases, f.clears = min(f.eases, b.End), max(f.clears, b.End)
		}
	}
	f.Carry(loads)
}

// candidate is a waiting booking that joint allocation can place.
type candidate struct {
	*waiting
	demand plan.Demand
	tasks  plan.Tasks
}

// spared are the classes that it takes only if it must: scarce ones, and those of sites that have not joined.
func (c candidate) spared(inv *models.Inventory) []*models.Class {
	return slices.DeleteFunc(slices.Clone(c.tasks.Classes), func(class *models.Class) bool {
		return !slices.Contains(c.tasks.Sparing, class) && policyAt(inv.Site(class.SiteID)) == models.Joint
	})
}

// selectWith adds a candidate to a selection, with room for as long as it would be held on the slowest hosts that it may get.
// If that is too long, it tries again without the slowest. Room gives the hosts of a class that are free for a demand.
func (f *federation) selectWith(s coalloc.Selection, c candidate, bandwidth models.Bandwidth, room func(plan.Demand, *models.Class) int) (coalloc.Selection, bool) {
	job := f.job(c, bandwidth)
	var speeds []float64
	for _, class := range c.tasks.Classes {
		speeds = append(speeds, class.CoreSpeed())
	}
	slices.Sort(speeds)
	for _, speed := range slices.Compact(speeds) {
		demand := c.demand
		demand.Length = c.HeldFor(f.LongestStretch(&job, speed))
		job.Room = make([]int, len(f.Classes))
		for _, class := range c.tasks.Classes {
			if class.CoreSpeed() >= speed {
				job.Room[class.Index] = room(demand, class)
			}
		}
		if with, fits := s.With(job); fits || demand.Length == c.Length() {
			return with, fits
		}
	}
	return s, false
}

// job gives a candidate that has no room yet.
func (f *federation) job(c candidate, bandwidth models.Bandwidth) coalloc.Job {
	job := coalloc.Job{
		Tasks: c.tasks.Count, Splittable: c.tasks.Splittable, Base: float64(c.Length()),
		Computing: c.Queue.Profile.ComputingShare(), Bandwidth: float64(bandwidth),
	}
	all := make([]int, len(f.Classes))
	for _, class := range c.tasks.Classes {
		all[class.Index] = class.Hosts.Len()
		if lent := f.snapshot.Inventory.Site(class.SiteID).Settings.Lending.MaxHosts; lent > 0 {
			all[class.Index] = min(all[class.Index], lent)
		}
	}
	job.Alone = f.Overloads(job, all)
	return job
}

// alone reports whether a candidate could be placed now if nothing else waited, and if not, whether only uplinks are in its way.
func (f *federation) alone(c candidate) (fits, butForUplinks bool) {
	if _, fits = f.selectWith(f.Select(), c, c.Queue.Profile.Bandwidth, f.snapshot.Room); !fits && c.Queue.Profile.Bandwidth > 0 {
		_, butForUplinks = f.selectWith(f.Select(), c, 0, f.snapshot.Room)
	}
	return fits, butForUplinks
}

// allotment gives what an allocation has for one of a selection's jobs.
func (f *federation) allotment(s *coalloc.Selection, allocation coalloc.Allocation, i int) quote.Allotment {
	job, placement := &s.Jobs[i], allocation[i]
	given := quote.Allotment{Allocated: models.Allocated{Beside: len(s.Jobs) - 1, Speed: s.Slowest(placement), Stretch: s.RunTime(job, placement) / job.Base}}
	for class, hosts := range placement {
		if hosts > 0 {
			given.Shares = append(given.Shares, plan.Share{Class: &f.snapshot.Inventory.Classes[class], Hosts: hosts})
		}
	}
	return given
}
