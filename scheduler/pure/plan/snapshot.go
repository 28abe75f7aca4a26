// Package plan decides where and when a booking fits. Every answer is a pure
// function of a snapshot of the calendar; it knows nothing of people, money or
// storage. "Does not fit" is a value here, never an error.
package plan

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/quota"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// kind sorts holds on hosts by what the planner may do with them.
type kind int

const (
	movable kind = iota // whole hosts that may be re-seated
	pinned              // whole hosts that may not
	shared              // instances, and what a site's other users have of hosts that they do not fill
	closed              // maintenance, and whole hosts in use outside Berth
	kinds
)

var anyKind = []kind{movable, pinned, shared, closed}

func kindOf(h *models.Hold) kind {
	switch {
	case h.MaintenanceID != 0, h.Outside && h.Instances == 0:
		return closed
	case h.Instances > 0:
		return shared
	case h.Pinned:
		return pinned
	default:
		return movable
	}
}

// mayShareHostsWith lists the kinds that can name a host at the same time as a
// hold of each kind. Maintenance can lie over anything that it stranded.
var mayShareHostsWith = [kinds][]kind{
	movable: {closed},
	pinned:  {closed},
	shared:  {shared, closed},
	closed:  anyKind,
}

// neighboursOf is mayShareHostsWith for one hold. On a cluster, others' jobs can lie over anything too.
func neighboursOf(h *models.Hold, site *models.Site) []kind {
	switch {
	case h.Outside, kindOf(h) == closed:
		return anyKind
	case site != nil && site.Driver.MakesReservations():
		return mayShareHostsWith[shared]
	}
	return mayShareHostsWith[kindOf(h)]
}

type holdIndex = timeline.Index[*models.Hold]

// Snapshot is the calendar at one moment. It never changes, so readers need no
// lock, and a what-if is only another snapshot that is thrown away.
type Snapshot struct {
	Inventory *models.Inventory
	// isBlock says that it is the inside of one, where seats' holds count.
	isBlock bool

	// classUse counts, for each class, the hosts that have anything on them.
	classUse []*timeline.Timeline
	// coreUse weighs the cores that bookings have of each class, which bounds the room for instances.
	coreUse   []*timeline.Timeline
	poolUse   map[models.ID]*timeline.Timeline
	hostHolds map[models.ID][kinds]holdIndex // by site
	tenancies map[models.ID]tenancy          // by site
	poolHolds map[models.ID]holdIndex
	books     map[models.ID]quota.Book // by community
	// yielding has the holds of preemptible work, wherever they are.
	yielding holdIndex
	// lentUse counts the hosts that bookings are on, at each site that caps them.
	lentUse map[models.ID]*timeline.Timeline
	// linkUse is above zero while a site's link is kept for sending an image.
	linkUse    map[models.ID]*timeline.Timeline
	imageHolds map[models.ID]holdIndex      // by site
	cached     map[models.ID]models.HostSet // by version of an image
	// reading has the holds on hosts that read datasets, from when the first is kept for them.
	reading holdIndex
	stocked map[models.CopyOf]bool
}

// NewSnapshot builds the calendar of an inventory. It keeps the holds.
func NewSnapshot(inv *models.Inventory, holds []models.Hold) *Snapshot {
	empty := &Snapshot{
		Inventory:  inv,
		poolUse:    map[models.ID]*timeline.Timeline{},
		hostHolds:  map[models.ID][kinds]holdIndex{},
		tenancies:  map[models.ID]tenancy{},
		poolHolds:  map[models.ID]holdIndex{},
		books:      map[models.ID]quota.Book{},
		linkUse:    map[models.ID]*timeline.Timeline{},
		lentUse:    map[models.ID]*timeline.Timeline{},
		imageHolds: map[models.ID]holdIndex{},
	}
	for _, site := range inv.Sites {
		if site.Settings.Lending.MaxHosts > 0 {
			empty.lentUse[site.ID] = timeline.New()
		}
		if site.Driver.TakesImages() {
			empty.linkUse[site.ID] = timeline.New()
		}
	}
	for range inv.Classes {
		empty.classUse, empty.coreUse = append(empty.classUse, timeline.New()), append(empty.coreUse, timeline.New())
	}
	for _, pool := range inv.Pools {
		empty.poolUse[pool.ID] = timeline.New()
	}
	e := empty.edited()
	e.putAll(byStart(holds, func(h *models.Hold) models.Time { return h.Start }))
	return e.Snapshot
}

// byStart orders what is to be loaded, so that each insertion finds its path in the processor's cache.
func byStart[T any](items []T, start func(*T) models.Time) []*T {
	type keyed struct {
		start models.Time
		index int
	}
	keys, sorted := make([]keyed, len(items)), make([]*T, len(items))
	for i := range items {
		keys[i] = keyed{start(&items[i]), i}
	}
	slices.SortFunc(keys, func(a, b keyed) int { return cmp.Or(cmp.Compare(a.start, b.start), a.index-b.index) })
	for i, key := range keys {
		sorted[i] = &items[key.index]
	}
	return sorted
}

// edited begins the next snapshot.
func (s *Snapshot) edited() editor {
	return editor{before: s, Snapshot: &Snapshot{
		Inventory:  s.Inventory,
		isBlock:    s.isBlock,
		classUse:   slices.Clone(s.classUse),
		coreUse:    slices.Clone(s.coreUse),
		poolUse:    maps.Clone(s.poolUse),
		hostHolds:  maps.Clone(s.hostHolds),
		tenancies:  maps.Clone(s.tenancies),
		poolHolds:  maps.Clone(s.poolHolds),
		books:      maps.Clone(s.books),
		cached:     s.cached,
		reading:    s.reading,
		stocked:    s.stocked,
		linkUse:    maps.Clone(s.linkUse),
		yielding:   s.yielding,
		lentUse:    maps.Clone(s.lentUse),
		imageHolds: maps.Clone(s.imageHolds),
	}}
}

// Apply gives the calendar after the edits. It keeps the holds that they put.
func (s *Snapshot) Apply(edits ...models.Edit) *Snapshot {
	e := s.edited()
	for _, edit := range edits {
		for i := range edit.Drop {
			e.drop(&edit.Drop[i])
		}
		for i := range edit.Put {
			e.put(&edit.Put[i])
		}
		e.recount(edit.Uncount, edit.Count)
		e.countOutside(edit.Outside)
		e.recache(edit.Uncache, edit.Cache)
		e.restock(edit.Unstock, edit.Stock)
	}
	return e.Snapshot
}

// FreeHosts is the least number of a class's hosts with nothing on them over a span.
func (s *Snapshot) FreeHosts(class models.Class, span models.Span) int {
	return max(0, class.Hosts.Len()-s.classUse[class.Index].Peak(span))
}

func (s *Snapshot) freeLoad(site *models.Site, class *models.Class, span models.Span) int {
	return max(0, site.CoreLoad(class.Hosts.Len()*class.Cores, false)-s.coreUse[class.Index].Peak(span))
}

// overLent reports whether bookings are on more of a site's hosts than it lends, at any time in a span.
func (s *Snapshot) overLent(site *models.Site, span models.Span) bool {
	return s.lentUse[site.ID] != nil && s.lentUse[site.ID].Peak(span) > site.Settings.Lending.MaxHosts
}

// FreeInPool is the least amount of a pool that is free over a span.
func (s *Snapshot) FreeInPool(pool models.Pool, span models.Span) int {
	return max(0, pool.Size-s.poolUse[pool.ID].Peak(span))
}

// HostHolds yields the holds on a site's hosts that overlap a span. They must not be changed.
func (s *Snapshot) HostHolds(site models.ID, span models.Span) iter.Seq[*models.Hold] {
	return s.holdsAt(site, span, anyKind...)
}

// PoolHolds yields the holds on a pool that overlap a span. They must not be changed.
func (s *Snapshot) PoolHolds(pool models.ID, span models.Span) iter.Seq[*models.Hold] {
	return s.poolHolds[pool].Overlapping(span)
}

// holdsAt yields holds kind by kind, and each kind in order of start.
func (s *Snapshot) holdsAt(site models.ID, span models.Span, wanted ...kind) iter.Seq[*models.Hold] {
	return func(yield func(*models.Hold) bool) {
		indexes := s.hostHolds[site]
		for _, k := range wanted {
			for h := range indexes[k].Overlapping(span) {
				if !yield(h) {
					return
				}
			}
		}
	}
}
