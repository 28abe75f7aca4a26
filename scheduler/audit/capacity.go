package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

// occupants are the holds in force on one host or pool.
type occupants struct{ booked, closed, outside []*models.Hold }

func (o *occupants) update(e edge) {
	list := &o.booked
	if e.hold.MaintenanceID != 0 {
		list = &o.closed
	} else if e.hold.Outside {
		list = &o.outside
	}
	if e.begins {
		*list = append(*list, e.hold)
	} else if i := slices.Index(*list, e.hold); i >= 0 {
		*list = slices.Delete(*list, i, i+1)
	}
}

// together is how long, from an instant, all of the holds stay in force.
func together(from models.Time, lists ...[]*models.Hold) models.Span {
	span := models.Span{Start: from, End: models.Forever}
	for _, holds := range lists {
		for _, h := range holds {
			span.End = min(span.End, h.End)
		}
	}
	return span
}

// edge is the start or the end of a hold.
type edge struct {
	at     models.Time
	begins bool
	hold   *models.Hold
}

// edges are in the order of time, with ends first, since spans are half-open.
func (a *auditor) edges() []edge {
	holds := make([]*models.Hold, 0, len(a.Holds))
	for i := range a.Holds {
		if h := &a.Holds[i]; h.BlockID == 0 { // A seat's is checked against its block.
			holds = append(holds, h)
		}
	}
	edges := make([]edge, 0, 2*len(holds))
	for _, h := range holds {
		edges = append(edges, edge{h.End, false, h})
	}
	for _, h := range holds {
		edges = append(edges, edge{h.Start, true, h})
	}
	slices.SortStableFunc(edges, func(x, y edge) int { return cmp.Compare(x.at, y.at) })
	return edges
}

// checkCapacity walks through time, and looks at each host and pool whenever its occupants change.
func (a *auditor) checkCapacity() {
	onHost, inPool := make([]occupants, len(a.hosts)), map[models.ID]*occupants{}
	for id := range a.pools {
		inPool[id] = new(occupants)
	}
	var changedPools []*models.Pool
	edges := a.edges()
	for i, e := range edges {
		if pool := a.pools[e.hold.PoolID]; pool != nil {
			inPool[pool.ID].update(e)
			if !slices.Contains(changedPools, pool) {
				changedPools = append(changedPools, pool)
			}
		}
		// A pool is judged once an instant's edges are all in, so that forty bookings that start together make one finding.
		if i+1 == len(edges) || edges[i+1].at > e.at {
			for _, pool := range changedPools {
				a.checkPool(pool, inPool[pool.ID], e.at)
			}
			changedPools = changedPools[:0]
		}
		a.eachHost(e.hold, func(host *models.Host) {
			on := &onHost[host.ID]
			on.update(e)
			if len(on.booked) > 0 {
				a.checkHost(host, on, e.at)
			}
		})
	}
}

func (a *auditor) checkHost(host *models.Host, on *occupants, at models.Time) {
	for _, closed := range on.closed {
		a.listUnderMaintenance(closed, on.booked, at)
	}
	a.listUnderOutsideUse(host, on, at)
	if !slices.ContainsFunc(on.booked, func(h *models.Hold) bool { return h.Instances <= 0 }) {
		a.checkInstances(host, on.booked, at)
	} else if len(on.booked) > 1 {
		if span := together(at, on.booked); span.Length() > 0 && a.isNew("twice "+holders(on.booked)) {
			a.breach(NeverOverbooked, "host %s is held twice %s, by %s", a.hostName(host), during(span), holders(on.booked))
		}
	}
}

func (a *auditor) listUnderMaintenance(closed *models.Hold, booked []*models.Hold, at models.Time) {
	for _, h := range booked {
		span := models.Span{Start: max(h.Start, closed.Start), End: min(h.End, closed.End)}
		if span.End > max(at, a.now) && a.isNew("closed "+h.BookingID.String()+" "+closed.MaintenanceID.String()) {
			a.excess("booking %s lies under maintenance %s %s", h.BookingID, closed.MaintenanceID, during(span))
		}
	}
}

// dimension is one of the things that instances share on a host.
type dimension struct {
	unit string
	of   func(models.Size) int64
}

func (a *auditor) checkInstances(host *models.Host, holds []*models.Hold, at models.Time) {
	a.checkCores(host, holds, at)
	for _, d := range [...]dimension{
		{"bytes of memory", func(s models.Size) int64 { return int64(s.Memory) }},
		{"GPUs", func(s models.Size) int64 { return int64(s.GPUs) }},
		{"Mb/s", func(s models.Size) int64 { return int64(s.Bandwidth) }},
	} {
		var load int64
		for _, h := range holds {
			load += int64(h.Instances) * d.of(h.Size)
		}
		if load <= d.of(host.Size) {
			continue
		}
		users := slices.DeleteFunc(slices.Clone(holds), func(h *models.Hold) bool { return d.of(h.Size) == 0 })
		what := fmt.Sprintf("host %s has %d %s, and %d are held", a.hostName(host), d.of(host.Size), d.unit, load)
		a.overloaded(d.unit, what, users, at, func(l *models.Lowering) bool { return l.Hosts.Has(host.ID) && load <= d.of(l.Size) })
	}
}

// checkCores lets shared instances overcommit the cores that are not pinned, and no core be pinned twice.
func (a *auditor) checkCores(host *models.Host, holds []*models.Hold, at models.Time) {
	var shared int
	var pins []int
	for _, h := range holds {
		pins = append(pins, h.Pins...)
		if len(h.Pins) == 0 {
			shared += h.Instances * h.Cores
		}
	}
	dedicated := len(pins)
	slices.Sort(pins)
	if len(slices.Compact(pins)) < dedicated && together(at, holds).Length() > 0 && a.isNew("pinned "+holders(holds)) {
		a.breach(NeverOverbooked, "a core of host %s is pinned twice %s, by %s", a.hostName(host), during(together(at, holds)), holders(holds))
	}
	fits := func(cores, percent int) bool { return 100*shared <= (cores-dedicated)*max(100, percent) }
	if percent := a.sites[host.SiteID].Settings.Overcommit; !fits(host.Cores, percent) {
		what := fmt.Sprintf("host %s has %d cores, and %d are held", a.hostName(host), host.Cores, shared+dedicated)
		a.overloaded("cores", what, holds, at, func(l *models.Lowering) bool { return l.Hosts.Has(host.ID) && fits(l.Cores, l.Overcommit) })
	}
}

func (a *auditor) checkPool(pool *models.Pool, in *occupants, at models.Time) {
	load := amountOf(in.booked)
	if load > pool.Size {
		what := fmt.Sprintf("pool %s has %d, and %d are held", pool.Name, pool.Size, load)
		a.overloaded("pool "+pool.Name, what, in.booked, at, func(l *models.Lowering) bool { return l.PoolID == pool.ID && load <= l.Amount })
	}
	a.listBesideOutsideUse(pool, in, at)
	if len(in.closed) > 0 && load+amountOf(in.closed) > pool.Size && together(at, in.booked, in.closed).End > max(at, a.now) {
		for _, closed := range in.closed {
			a.listUnderMaintenance(closed, in.booked, at)
		}
	}
}

func amountOf(holds []*models.Hold) (amount int) {
	for i, h := range holds {
		if !h.IsTransfer() || !slices.ContainsFunc(holds[:i], func(other *models.Hold) bool { return sameTransfer(h, other) }) {
			amount += h.Amount
		}
	}
	return amount
}

// overloaded judges holds that together exceed a limit as it is today. That is
// no breach if they fitted a limit that was lowered after they had ended, or
// while they were all on the book with those times.
func (a *auditor) overloaded(limit, what string, holds []*models.Hold, at models.Time, fitted func(*models.Lowering) bool) {
	span := together(at, holds)
	if span.Length() <= 0 {
		return
	}
	for i := range a.Lowerings {
		if l := &a.Lowerings[i]; fitted(l) && a.keepsAll(l, holds, span) {
			if span.End > max(a.now, l.At) && a.isNew("lowered "+limit+holders(holds)) {
				a.excess("%s %s, by %s: it was lowered at %s", what, during(span), holders(holds), l.At)
			}
			return
		}
	}
	if a.isNew(limit + holders(holds)) {
		a.breach(NeverOverbooked, "%s %s, by %s", what, during(span), holders(holds))
	}
}

func (a *auditor) keepsAll(l *models.Lowering, holds []*models.Hold, span models.Span) bool {
	span.Start = max(span.Start, l.At)
	covers := func(kept models.Span) bool { return kept.Start <= span.Start && span.End <= kept.End }
	notKept := func(h *models.Hold) bool { return !slices.ContainsFunc(a.keptFor(l, h), covers) }
	return span.Length() <= 0 || !slices.ContainsFunc(holds, notKept)
}
