package plan

import (
	"iter"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// editor changes a snapshot that nobody else has seen yet, forking each of the
// earlier snapshot's timelines the first time that it needs to write to it.
type editor struct {
	*Snapshot
	before *Snapshot
}

func (e editor) put(h *models.Hold) {
	if e.ignores(h) {
		return
	}
	e.count(h, +1)
	e.stage(h, +1)
	e.read(h, +1)
	e.house(h, +1)
	if h.Yield != nil {
		e.yielding = e.yielding.With(h.Span, h.ID, h)
	}
	e.reindex(h, e.indexOf(h).With(h.Span, h.ID, h))
}

// drop ignores a hold that had ended before the snapshot was loaded.
func (e editor) drop(h *models.Hold) {
	if rest, found := e.indexOf(h).Without(h.Start, h.ID); found {
		e.reindex(h, rest)
		e.house(h, -1)
		e.count(h, -1)
		e.stage(h, -1)
		e.read(h, -1)
		e.yielding, _ = e.yielding.Without(h.Start, h.ID)
	}
}

func (e editor) indexOf(h *models.Hold) holdIndex {
	if h.PoolID != 0 {
		return e.poolHolds[h.PoolID]
	}
	return e.hostHolds[h.SiteID][kindOf(h)]
}

func (e editor) reindex(h *models.Hold, index holdIndex) {
	if h.PoolID != 0 {
		e.poolHolds[h.PoolID] = index
		return
	}
	indexes := e.hostHolds[h.SiteID]
	indexes[kindOf(h)] = index
	e.hostHolds[h.SiteID] = indexes
}

// count adds a hold that is not in the index to the timelines, or takes it out.
func (e editor) count(h *models.Hold, sign int) {
	if h.IsTransfer() && e.hasTwin(h) {
		return
	}
	if h.PoolID != 0 {
		e.poolUse[h.PoolID] = writable(e.poolUse[h.PoolID], e.before.poolUse[h.PoolID])
		e.poolUse[h.PoolID].Add(h.Span, sign*h.Amount)
		return
	}
	site := e.Inventory.Site(h.SiteID)
	pieces := e.heldOnlyBy(h, true, neighboursOf(h, site)...)
	if e.lentUse[h.SiteID] != nil && kindOf(h) != closed && !h.Outside {
		e.lentUse[h.SiteID] = writable(e.lentUse[h.SiteID], e.before.lentUse[h.SiteID])
		for _, piece := range e.heldOnlyBy(h, false, shared) {
			e.lentUse[h.SiteID].Add(piece.Span, sign*piece.hosts.Len())
		}
	}
	for _, class := range e.Inventory.ClassesAt(h.SiteID) {
		i, hosts := class.Index, h.Hosts.Shared(class.Hosts)
		if hosts == 0 {
			continue
		}
		e.classUse[i] = writable(e.classUse[i], e.before.classUse[i])
		for _, piece := range pieces {
			e.classUse[i].Add(piece.Span, sign*piece.hosts.Shared(class.Hosts))
		}
		if kindOf(h) != closed {
			e.coreUse[i] = writable(e.coreUse[i], e.before.coreUse[i])
			cores := class.Cores
			if h.Instances > 0 {
				cores = h.Instances * h.Cores
			}
			e.coreUse[i].Add(h.Span, sign*site.CoreLoad(hosts*cores, h.SharesCores()))
		}
	}
}

func writable(current, before *timeline.Timeline) *timeline.Timeline {
	if current == before {
		return current.Fork()
	}
	return current
}

// piece is some hosts over some time.
type piece struct {
	models.Span
	hosts models.HostSet
}

// heldOnlyBy gives where and when a hold is alone, so that a host counts once
// however many instances, or how much maintenance, it has.
func (s *Snapshot) heldOnlyBy(h *models.Hold, outsideToo bool, among ...kind) []piece {
	pieces := []piece{{h.Span, h.Hosts}}
	for other := range s.sharingHostsWith(h, among) {
		if len(pieces) == 0 {
			break
		}
		if other.Outside && !outsideToo {
			continue
		}
		for i, p := range pieces {
			if !p.Overlaps(other.Span) {
				continue
			}
			both := p.Within(other.Span)
			pieces[i] = piece{both, p.hosts.Without(other.Hosts)}
			pieces = append(pieces,
				piece{models.Span{Start: p.Start, End: both.Start}, p.hosts},
				piece{models.Span{Start: both.End, End: p.End}, p.hosts})
		}
		pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.Length() == 0 || len(p.hosts) == 0 })
	}
	return pieces
}

// sharingHostsWith yields the holds of some kinds that are on any of a hold's hosts during its span.
func (s *Snapshot) sharingHostsWith(h *models.Hold, among []kind) iter.Seq[*models.Hold] {
	return func(yield func(*models.Hold) bool) {
		for _, k := range among {
			others := s.hostHolds[h.SiteID][k].Overlapping(h.Span)
			if k == shared && h.Hosts.Len() == 1 {
				others = s.tenantsOf(h.SiteID, onlyHost(h), h.Span)
			}
			for other := range others {
				if other.Hosts.Shared(h.Hosts) > 0 && !yield(other) {
					return
				}
			}
		}
	}
}
