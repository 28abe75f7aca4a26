package plan

import (
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// WithInventory gives the same calendar over a changed inventory, and after some edits, which may have been made before the change
// or since. It counts again only the holds on hosts that count differently, so most changes cost nothing however full the calendar is.
func (s *Snapshot) WithInventory(inv *models.Inventory, edits ...models.Edit) *Snapshot {
	heirs, altered := compareInventories(s.Inventory, inv)
	var again, others []*models.Hold
	for _, site := range s.Inventory.Sites {
		if len(altered) == 0 {
			break
		}
		for h := range s.HostHolds(site.ID, allTime) {
			if h.Hosts.Shared(altered) > 0 {
				again = append(again, h)
			} else {
				others = append(others, h)
			}
		}
	}
	// Taking a hold out costs as much as putting it in, so when most are concerned it is quicker to begin from none.
	without := s.edited()
	if len(again) > len(others) {
		again = append(again, others...)
		without.dropAllOnHosts(again)
	} else {
		for _, h := range again {
			without.drop(h)
		}
	}

	next := without.handOver(inv, heirs)
	// A pool may have come and gone among the edits.
	for _, edit := range edits {
		for _, h := range edit.Put {
			if h.PoolID != 0 && next.poolUse[h.PoolID] == nil {
				next.poolUse[h.PoolID] = timeline.New()
			}
		}
	}
	e := next.edited()
	for _, h := range again {
		e.put(h)
	}
	return e.Apply(edits...)
}

var allTime = models.Span{End: models.Forever}

// compareInventories is the one place that knows what of an inventory a snapshot's timelines depend on. It gives, by the
// index of each class that carries on an earlier one, the index of that; and the hosts whose holds count differently.
func compareInventories(before, after *models.Inventory) (heirs map[int]int, altered models.HostSet) {
	heirs = map[int]int{}
	var unaltered models.HostSet
	for _, old := range before.Classes {
		altered = altered.Union(old.Hosts)
	}
	for i := range after.Sites {
		site := &after.Sites[i]
		altered = altered.Union(after.HostsAt(site.ID))
		if old := before.Site(site.ID); old != nil && !countsAlike(old, site) {
			// Retired hosts may still have holds, which count towards what the site lends.
			altered = altered.Union(models.HostsOf(slices.Collect(maps.Values(before.AllHostIDs(site.ID)))...))
			continue
		}
		for _, old := range before.ClassesAt(site.ID) {
			heir := heirOf(old, after.ClassesAt(site.ID))
			if heir == nil {
				continue
			}
			if _, taken := heirs[heir.Index]; !taken {
				heirs[heir.Index], unaltered = old.Index, unaltered.Union(old.Hosts.Intersect(heir.Hosts))
			}
		}
	}
	return heirs, altered.Without(unaltered)
}

// heirOf finds the class that has most of an earlier one's hosts, with the cores that they had.
func heirOf(old models.Class, classes []models.Class) (heir *models.Class) {
	most := 0
	for i := range classes {
		if shared := classes[i].Hosts.Shared(old.Hosts); shared > most && classes[i].Cores == old.Cores {
			heir, most = &classes[i], shared
		}
	}
	return heir
}

func countsAlike(a, b *models.Site) bool {
	return a.CoreLoad(1, false) == b.CoreLoad(1, false) &&
		(a.Settings.Lending.MaxHosts > 0) == (b.Settings.Lending.MaxHosts > 0) &&
		a.Driver.TakesImages() == b.Driver.TakesImages() &&
		a.Driver.MakesReservations() == b.Driver.MakesReservations()
}

// dropAllOnHosts is given every hold on hosts, and leaves only those on pools.
func (e editor) dropAllOnHosts(holds []*models.Hold) {
	for _, h := range holds {
		if h.Yield != nil {
			e.yielding, _ = e.yielding.Without(h.Start, h.ID)
		}
	}
	empty := NewSnapshot(e.Inventory, nil)
	e.classUse, e.coreUse, e.hostHolds = empty.classUse, empty.coreUse, empty.hostHolds
	e.lentUse, e.linkUse, e.imageHolds = empty.lentUse, empty.linkUse, empty.imageHolds
	e.reading, e.tenancies = empty.reading, empty.tenancies
}

// handOver gives the calendar over an inventory by which each of its holds counts as it did.
func (e editor) handOver(inv *models.Inventory, heirs map[int]int) *Snapshot {
	next, empty := *e.Snapshot, NewSnapshot(inv, nil)
	next.Inventory = inv
	next.classUse, next.coreUse, next.lentUse, next.linkUse = empty.classUse, empty.coreUse, empty.lentUse, empty.linkUse
	for class, earlier := range heirs {
		next.classUse[class], next.coreUse[class] = e.classUse[earlier], e.coreUse[earlier]
	}
	for _, site := range inv.Sites {
		if next.lentUse[site.ID] != nil && e.lentUse[site.ID] != nil {
			next.lentUse[site.ID] = e.lentUse[site.ID]
		}
		if next.linkUse[site.ID] != nil && e.linkUse[site.ID] != nil {
			next.linkUse[site.ID] = e.linkUse[site.ID]
		}
	}
	next.poolUse = empty.poolUse
	maps.Copy(next.poolUse, e.poolUse)
	return &next
}

// WithCopies gives the calendar with these images on hosts and these datasets at sites, and no others.
func (s *Snapshot) WithCopies(cached []models.Cached, stocked []models.CopyOf) *Snapshot {
	next := *s
	next.cached, next.stocked = nil, nil
	next.recache(nil, cached)
	next.restock(nil, stocked)
	return &next
}
