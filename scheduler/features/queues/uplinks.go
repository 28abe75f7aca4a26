package queues

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// federation is a snapshot as joint allocation sees it. Sites and classes have their places in the inventory.
type federation struct {
	coalloc.Federation
	snapshot *plan.Snapshot
	// eases is when the first booking that loads an uplink is due to end.
	eases models.Time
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
			f.eases = min(f.eases, b.End)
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

// job gives a candidate with some room in each class that it may use.
func (f *federation) job(c candidate, room func(*models.Class) int) coalloc.Job {
	job := coalloc.Job{
		Tasks: c.tasks.Count, Splittable: c.tasks.Splittable, Base: float64(c.Length()),
		Computing: c.Queue.Profile.ComputingShare(), Bandwidth: float64(c.Queue.Profile.Bandwidth), Room: make([]int, len(f.Classes)),
	}
	all := make([]int, len(f.Classes))
	for _, class := range c.tasks.Classes {
		all[class.Index], job.Room[class.Index] = class.Hosts.Len(), room(class)
		if lent := f.snapshot.Inventory.Site(class.SiteID).Settings.Lending.MaxHosts; lent > 0 {
			all[class.Index] = min(all[class.Index], lent)
		}
	}
	job.Alone = f.Overloads(job, all)
	return job
}

// alone reports whether a candidate could be placed now if nothing else waited, and if not, whether only uplinks are in its way.
func (f *federation) alone(c candidate) (fits, butForUplinks bool) {
	job := f.job(c, func(class *models.Class) int { return f.snapshot.Room(c.demand, class) })
	if _, fits = f.Select().With(job); !fits {
		job.Bandwidth = 0
		_, butForUplinks = f.Select().With(job)
	}
	return fits, butForUplinks
}

func (f *federation) shares(placement coalloc.Placement) (shares []plan.Share) {
	for class, hosts := range placement {
		if hosts > 0 {
			shares = append(shares, plan.Share{Class: &f.snapshot.Inventory.Classes[class], Hosts: hosts})
		}
	}
	return shares
}
