package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Instance is the shape of one. It has at least one core.
type Instance struct {
	models.Size
	Dedicated bool
	// Most is how many of them a host may have, and HostCores how many of its cores count. Zero is no limit.
	Most, HostCores int
}

// InstanceOf gives the shape of a hold's instances.
func InstanceOf(h *models.Hold) Instance { return Instance{Size: h.Size, Dedicated: len(h.Pins) > 0} }

// Host is a host of some hardware at a site, with the instances that it has during a span.
type Host struct {
	Site *models.Site
	*models.Hardware
	// Node may be nil off a cluster.
	Node *models.Node
	// Tenants all overlap the span. Holds that do so and overlap each other overlap within it, so the span itself is not needed.
	Tenants []*models.Hold
}

// OfClass gives a host of a class, with some tenants.
func OfClass(site *models.Site, class *models.Class, tenants []*models.Hold) Host {
	return Host{site, &class.Hardware, &class.Node, tenants}
}

// Of gives one host, with some tenants.
func Of(site *models.Site, host *models.Host, tenants []*models.Hold) Host {
	return Host{site, &host.Hardware, &host.Node, tenants}
}

// memoryOf is what an instance takes. On a cluster that is some even if it names none.
func (h Host) memoryOf(size models.Size) models.Bytes {
	if h.Node == nil {
		return size.Memory
	}
	return h.Node.MemoryOf(size)
}

// Room is how many more instances fit on the host at its fullest.
func (h Host) Room(in Instance) int {
	room := min(h.leastRoom(in, h.Site.CoreLoad), cmp.Or(in.Most, math.MaxInt))
	if in.Dedicated && room > 0 {
		room = min(room, len(h.Pins(in, room))/in.Cores)
	}
	return room
}

// CachedRoom is how many instances may come for the sake of the host's cache: as many as without overcommit.
func (h Host) CachedRoom(in Instance) int {
	return min(h.Room(in), h.leastRoom(in, func(cores int, _ bool) int { return cores }))
}

func (h Host) leastRoom(in Instance, load func(cores int, shared bool) int) int {
	left, size := h.Size, in.Size
	left.Cores, size.Cores, size.Memory = load(min(left.Cores, cmp.Or(in.HostCores, left.Cores)), false), load(size.Cores, !in.Dedicated), h.memoryOf(in.Size)
	take := func(t *models.Hold, instances int) {
		memory := t.Memory
		if !t.Outside {
			memory = h.memoryOf(t.Size)
		}
		left.Cores -= instances * load(t.Cores, t.SharesCores())
		left.Memory -= models.Bytes(instances) * memory
		left.GPUs -= instances * t.GPUs
		left.Bandwidth -= models.Bandwidth(instances) * t.Bandwidth
	}
	// A cluster's running jobs are, and need no sorting.
	if areAllThereAtOnce(h.Tenants) {
		for _, t := range h.Tenants {
			take(t, t.Instances)
		}
		return timesInto(left, size)
	}
	type move struct {
		at        models.Time
		instances int
		hold      *models.Hold
	}
	moves := make([]move, 0, 2*len(h.Tenants))
	for _, t := range h.Tenants {
		moves = append(moves, move{t.Start, t.Instances, t}, move{t.End, -t.Instances, t})
	}
	slices.SortFunc(moves, func(a, b move) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.instances, b.instances)) })
	least := timesInto(left, size)
	for _, m := range moves {
		take(m.hold, m.instances)
		least = min(least, timesInto(left, size))
	}
	return least
}

func areAllThereAtOnce(tenants []*models.Hold) bool {
	together := models.Span{End: models.Forever}
	for _, t := range tenants {
		together = models.Span{Start: max(together.Start, t.Start), End: min(together.End, t.End)}
	}
	return together.Start < together.End
}

func timesInto(space, size models.Size) int {
	times := func(space, size int64) int {
		if size == 0 {
			return math.MaxInt
		}
		return int(max(0, space/size))
	}
	return min(
		times(int64(space.Cores), int64(size.Cores)),
		times(int64(space.Memory), int64(size.Memory)),
		times(int64(space.GPUs), int64(size.GPUs)),
		times(int64(space.Bandwidth), int64(size.Bandwidth)),
	)
}

// Pins gives cores to as many as n dedicated instances, one after another. Each is within one
// NUMA node, and the fullest nodes are used first, so that whole ones stay free for large instances.
func (h Host) Pins(in Instance, n int) (pins []int) {
	if !in.Dedicated {
		return nil
	}
	taken := make([]bool, h.Cores)
	for _, t := range h.Tenants {
		for _, core := range t.Pins {
			if core < len(taken) { // The host may have been made smaller since.
				taken[core] = true
			}
		}
	}
	nodes := make([][]int, max(1, h.NUMANodes))
	for core := range len(nodes) * h.NodeCores() {
		if !taken[core] {
			node := core / h.NodeCores()
			nodes[node] = append(nodes[node], core)
		}
	}
	slices.SortStableFunc(nodes, func(a, b []int) int { return len(a) - len(b) })
	for _, free := range nodes {
		here := min(n, len(free)/in.Cores)
		pins, n = append(pins, free[:here*in.Cores]...), n-here
	}
	return pins
}

// Keeps reports whether a hold's instances can stay on the host, on the cores that they have.
func (h Host) Keeps(hold *models.Hold) bool {
	clash := func(t *models.Hold) bool {
		return slices.ContainsFunc(t.Pins, func(core int) bool { return slices.Contains(hold.Pins, core) })
	}
	return h.leastRoom(InstanceOf(hold), h.Site.CoreLoad) >= hold.Instances && !slices.ContainsFunc(h.Tenants, clash)
}

// KeepsBesideCores is Keeps for a hold whose cores are secured, so that only memory and GPUs can be short.
func (h Host) KeepsBesideCores(hold *models.Hold) bool {
	return h.leastRoom(InstanceOf(hold), func(int, bool) int { return 0 }) >= hold.Instances
}
