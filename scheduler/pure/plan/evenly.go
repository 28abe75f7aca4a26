package plan

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// seatEvenly is seatInstances for one job at a cluster whose reservations have as many cores of one node as of another.
// Where the instances cannot be divided equally, it seats them so that what the cluster can be asked for is free too.
func (d draft) seatEvenly(like models.Hold, in placement.Instance, n int, classes []*models.Class) (draft, bool) {
	seated, ok := d.seatInstances(like, in, n, classes)
	holds := seated.fresh(like.Part)
	if !ok || !slices.ContainsFunc(holds, func(h models.Hold) bool { return h.Instances != holds[0].Instances }) {
		return seated, ok
	}
	// The room that was made by re-seating others stays made.
	d = seated.apply(models.Edit{Drop: holds})
	rooms := d.allRooms(like, in, n, classes)
	chosen := equalRooms(rooms, n, true)
	switch {
	case chosen != nil:
	case slices.ContainsFunc(classes, func(class *models.Class) bool { return !class.FillsByCores(in.Size) }):
		chosen = equalRooms(rooms, n, false)
	default:
		chosen = inClustersOrder(rooms, in)
	}
	like.Size = in.Size
	d, left := d.pack(like, in, n, chosen)
	return d, left == 0
}

// allRooms gives the hosts that have room with nothing re-seated, and no more empty ones of a class than n.
func (d draft) allRooms(like models.Hold, in placement.Instance, n int, classes []*models.Class) (rooms []room) {
	for _, class := range classes {
		rooms = append(rooms, d.rooms(class, like, in, nil)...)
		empty, free := placement.OfClass(d.Inventory.Site(class.SiteID), class, nil), bitsOf(class.Hosts)
		for h := range d.occupying(class.SiteID, like.Span, anyKind...) {
			free.remove(h.Hosts)
		}
		for id := range free.set().First(min(n, free.count())).All() {
			rooms = append(rooms, room{id: id, Host: empty, instances: empty.Room(in)})
		}
	}
	return rooms
}

// equalRooms chooses as few hosts as it can that have room for equally many of n instances. Unless that must be exact, the last
// may get fewer than it has room for, and the choice is that which leaves least unused. It gives nil if there is no way.
func equalRooms(rooms []room, n int, exact bool) (best []room) {
	leastUnused := n
	most := slices.MaxFunc(rooms, func(a, b room) int { return a.instances - b.instances }).instances
	for each := min(n, most); each > 0; each-- {
		hosts := (n + each - 1) / each
		unused := hosts*each - n
		if unused >= leastUnused || exact && unused > 0 {
			continue
		}
		var chosen []room
		for _, r := range rooms {
			if r.instances >= each && len(chosen) < hosts {
				r.instances = each
				chosen = append(chosen, r)
			}
		}
		if len(chosen) == hosts {
			best, leastUnused = chosen, unused
		}
	}
	return best
}

// inClustersOrder is for a reservation that names only the sum of its cores. The cluster then takes all the free
// cores of one node after another, so each must have the memory for that.
func inClustersOrder(rooms []room, in placement.Instance) []room {
	// A byte stands for no memory, since an instance that names none is given the usual amount.
	coresAlone := placement.Instance{Size: models.Size{Cores: in.Cores, Memory: 1}}
	rooms = slices.DeleteFunc(rooms, func(r room) bool { return r.Room(coresAlone) > r.instances })
	slices.SortFunc(rooms, func(a, b room) int { return cmp.Compare(a.id, b.id) })
	return rooms
}
