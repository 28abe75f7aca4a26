package plan

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// seatInstances adds holds like the given one for n instances. Class by class, it goes to the hosts with
// the best scores: those with the image, then those that already have instances, then as few more as it can.
func (d draft) seatInstances(like models.Hold, in placement.Instance, n int, classes []*models.Class) (draft, bool) {
	like.Size = in.Size
	for _, class := range classes {
		if cached := d.preferred(class, &like); n > 0 && len(cached) > 0 {
			d, n = d.pack(like, in, n, d.rooms(class, like, in, cached))
		}
		if n == 0 {
			break
		}
		d, n = d.pack(like, in, n, d.rooms(class, like, in, nil))
		empty := placement.OfClass(d.Inventory.Site(class.SiteID), class, nil)
		perHost := empty.Room(in)
		if n == 0 || perHost == 0 {
			continue
		}
		var opened models.HostSet
		d, opened = d.open(class, like.Span, (n+perHost-1)/perHost)
		var rooms []room
		for host := range opened.All() {
			rooms = append(rooms, room{id: host, Host: empty, instances: perHost})
		}
		d, n = d.pack(like, in, n, rooms)
	}
	return d, n == 0
}

// room is how many more instances a host takes.
type room struct {
	id models.ID
	placement.Host
	instances int
	score     float64
}

// reservable is for how many instances a cluster would reserve the cores.
func (r room) reservable(in placement.Instance) int {
	switch rules := r.Site.Rules; {
	case rules.NeedsIdleNodes && slices.ContainsFunc(r.Tenants, isFixed):
		return 0
	case rules.NeedsUsualMemory:
		return r.Room(placement.Instance{Size: models.Size{Cores: in.Cores}})
	}
	return r.instances
}

// pack fills rooms in order, and says how many instances are left. Hosts with
// the same number of instances, on the same cores, share a hold.
func (d draft) pack(like models.Hold, in placement.Instance, n int, rooms []room) (draft, int) {
	type group struct {
		instances int
		pins      []int
		hosts     []models.ID
	}
	var groups []group
	for _, r := range rooms {
		here := min(n, r.instances)
		if here == 0 {
			continue
		}
		pins := r.Pins(in, here)
		i := slices.IndexFunc(groups, func(g group) bool { return g.instances == here && slices.Equal(g.pins, pins) })
		if i < 0 {
			i, groups = len(groups), append(groups, group{instances: here, pins: pins})
		}
		groups[i].hosts, n = append(groups[i].hosts, r.id), n-here
	}
	for _, g := range groups {
		like.Instances, like.Pins, like.Hosts = g.instances, g.pins, models.HostsOf(g.hosts...)
		d, _ = d.add(like)
	}
	return d, n
}

// rooms finds the room during a hold, the best first, on those hosts of a class that have instances
// and nothing else. Given the hosts that have the image, it looks at those alone, empty ones too.
func (d draft) rooms(class *models.Class, like models.Hold, in placement.Instance, cached models.HostSet) []room {
	usable := bitsOf(class.Hosts)
	if cached != nil {
		usable = bitsOf(cached)
	}
	for h := range d.holdsAt(class.SiteID, like.Span, movable, pinned, closed) {
		usable.remove(h.Hosts)
	}
	hosts, site := usable.set(), d.Inventory.Site(class.SiteID)
	byHost := d.tenantsWithRoom(class, hosts, like.Span, in)
	for id := range cached.Intersect(hosts).All() {
		if byHost[id] == nil {
			byHost[id] = slices.Collect(d.tenantsOf(site.ID, id, like.Span)) // An empty host gets an entry too.
		}
	}
	var rooms []room
	seen := 0
	for id, tenants := range byHost {
		r := room{id: id, Host: placement.OfClass(site, class, tenants)}
		r.instances = r.Room(in)
		if cached != nil {
			r.instances = r.CachedRoom(in)
		}
		if site.Rules != nil && !site.Claims() {
			r.instances = min(r.instances, r.reservable(in))
		}
		seen += len(tenants)
		if r.instances > 0 && d.cacheHolds(&like, tenants) {
			r.score = r.Score(in, cached != nil).Total()
			rooms = append(rooms, r)
		}
	}
	d.spend(seen / 32)
	slices.SortFunc(rooms, func(a, b room) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id)) })
	return rooms
}

// open clears up to the wanted number of a class's hosts for a span, by seating
// a stand-in on them and taking it away again.
func (d draft) open(class *models.Class, span models.Span, wanted int) (draft, models.HostSet) {
	for _, available := range []int{d.freeByReseating(class, span), d.untouched(class, span, anyKind...)} {
		if available == 0 {
			break
		}
		standIn := models.Hold{Span: span, SiteID: class.SiteID}
		cleared, ok := d.seatHosts(standIn, []share{{class: class, hosts: min(wanted, available)}})
		if !ok {
			continue
		}
		standIn.ID = cleared.lastID
		standIn = cleared.latest(standIn)
		return cleared.apply(models.Edit{Drop: []models.Hold{standIn}}), standIn.Hosts
	}
	return d, nil
}
