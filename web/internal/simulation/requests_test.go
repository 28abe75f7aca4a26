package simulation

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// A request is made of a shape, which says what it is for, and a timing.
type ingredient func(*world, *models.Request)

func (w *world) request(c *community, timing, shape ingredient) models.Request {
	req := models.Request{Duration: w.minutes(2, 40)}
	if w.chance(3) {
		req.Duration = models.Seconds(w.between(1, 5))
	}
	if shape == nil {
		shape = pick[ingredient](w, wholeHosts, wholeHosts, wholeHosts, instances, withPools, machines, readers, session, onSlurm, severalParts, splittable)
	}
	if timing == nil {
		timing = pick[ingredient](w, fixed, fixed, fixed, flexible, queued, urgent)
	}
	shape(w, &req)
	if req.Pools == nil && w.chance(15) {
		req.Pools = w.somePools()
	}
	timing(w, &req)
	req.Contract = c.Name + "-" + req.Contract
	switch {
	case len(c.terms) > 0 && w.chance(15):
		req.Contract = c.terms[max(0, len(c.terms)-w.between(1, 3))]
	case w.chance(5):
		req.Contract = ""
	}
	return req
}

// The timings leave a tier that allows them in place of the contract.

func fixed(w *world, req *models.Request) {
	req.Contract, req.Start = pick(w, "silver", "gold"), w.soon(60)
	if w.chance(25) {
		req.Start = w.now.Add(models.Seconds(pick(w, -5, 0, 0, 1, 20)))
	}
}

func flexible(w *world, req *models.Request) {
	req.Contract, req.Window = pick(w, "silver", "gold"), models.SpanOf(pick(w, w.now, w.soon(30)), req.Duration+w.minutes(0, 90))
}

func queued(w *world, req *models.Request) {
	req.Contract, req.Queued, req.EndIfPreempted = pick(w, "bronze", "bronze", "bronze", "silver"), true, w.chance(30)
	if w.chance(10) {
		req.Duration = 0
	}
	if w.chance(20) {
		req.Profile = models.Profile{Computing: new(0.8), Bandwidth: 200}
	}
}

func urgent(_ *world, req *models.Request) { req.Contract, req.Urgent = "gold", true }

func wholeHosts(w *world, req *models.Request) {
	part := models.Part{Site: pick(w, "north", "north", "south", "lab", ""), Hosts: w.between(1, 4)}
	if w.chance(10) {
		part.Site, part.Hosts, part.GPUs = "north", w.between(1, 2), 1
	}
	req.Parts = append(req.Parts, part)
}

func instances(w *world, req *models.Request) {
	part := models.Part{Site: pick(w, "north", "south", "lab", ""), Instances: w.between(1, 6), Size: models.Size{Cores: pick(w, 1, 2, 4)}}
	part.Memory, part.Tenancy = models.Bytes(pick(w, 0, 2, 12))*models.GiB, pick(w, "", "", "", models.Dedicated, models.Dedicated, models.Alone)
	if part.Site == "north" && w.chance(20) {
		part.GPUs, part.Instances = 1, w.between(1, 3)
	}
	req.Parts = append(req.Parts, part)
}

// at adds a small part of either kind.
func at(w *world, req *models.Request, site string) *models.Part {
	pick[ingredient](w, wholeHosts, instances)(w, req)
	part := &req.Parts[len(req.Parts)-1]
	part.Site, part.GPUs, part.Hosts = site, 0, min(part.Hosts, w.between(1, 3))
	if site == "cloud" {
		part.Image = pick(w, imageNames...)
	}
	return part
}

func withPools(w *world, req *models.Request) { req.Pools = w.somePools() }

func (w *world) somePools() map[string]int {
	return pick(w,
		map[string]int{"solver": w.between(1, 6)}, map[string]int{"docking": w.between(1, 3), "solver": 1},
		map[string]int{"wind-tunnel": 1}, map[string]int{"microscope": 1}, map[string]int{"south-north": 100 * w.between(1, 8)})
}

func machines(w *world, req *models.Request) { at(w, req, "cloud") }

func readers(w *world, req *models.Request) {
	names := []string{"scans", "meshes", "genomes"}
	first := w.IntN(len(names))
	at(w, req, pick(w, "north", "north", "lab", "cloud", "cluster", "")).Datasets = names[first:min(len(names), first+w.between(1, 2))]
}

func session(w *world, req *models.Request) {
	part := at(w, req, pick(w, "lab", "lab", "cloud", "cloud", "cluster", "shared"))
	req.Application = pick(w, "elastic", "elastic", "batch", "ranks")
	switch {
	case part.Site == "lab" && w.chance(20):
		part.Image = "small"
	case part.Site == "lab" && w.chance(20):
		at(w, req, pick(w, "cloud", "cluster", "north"))
	case part.Site != "lab" && w.chance(15):
		req.Application, req.Run.Script = "", "work"
	}
	if w.chance(30) {
		req.Run.LeastWorkers = 1
	}
}

func onSlurm(w *world, req *models.Request) { at(w, req, pick(w, "cluster", "shared")) }

func severalParts(w *world, req *models.Request) {
	for range w.between(2, 3) {
		at(w, req, pick(w, "north", "north", "south", "lab", "cloud", "cluster", "shared", "", ""))
	}
	req.Policy = pick(w, "", models.WorstFit, models.FewestSites)
}

func splittable(w *world, req *models.Request) {
	req.Parts = append(req.Parts, pick(w,
		models.Part{Hosts: w.between(3, 10), Splittable: true},
		models.Part{Instances: w.between(6, 20), Size: models.Size{Cores: 4}, Splittable: true}))
}

// someBooking reads one in any of some states that passes a test, if there is a test. It gives nil if a few tries find none.
func (w *world) someBooking(suits func(*models.Booking) bool, states ...models.State) *models.Booking {
	var ids []models.ID
	for id, state := range w.states {
		if slices.Contains(states, state) {
			ids = append(ids, models.ID(id))
		}
	}
	w.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	if i := slices.Index(ids, w.favourite); i > 0 {
		ids[0], ids[i] = ids[i], ids[0]
	}
	for _, id := range ids[:min(len(ids), 6)] {
		if b := w.booking(id); suits == nil || suits(b) {
			w.say("  of booking", id)
			return b
		}
	}
	return nil
}

func (w *world) booking(id models.ID) *models.Booking {
	return must.Get(w.store.BookingWithHolds(w.t.Context(), id))
}

func (w *world) communityOf(b *models.Booking) *community {
	return w.communities[slices.IndexFunc(w.communities, func(c *community) bool { return c.ID == b.CommunityID })]
}

// keeper is someone who may change a booking.
func (w *world) keeper(b *models.Booking) models.Actor {
	c := w.communityOf(b)
	if b.OwnerID == c.member.ID && w.chance(80) {
		return c.member
	}
	return c.admin
}

func (w *world) someone() (*community, models.Actor) {
	c := pick(w, w.communities...)
	return c, pick(w, c.member, c.member, c.admin)
}

func (w *world) someHost(sites ...string) *models.Host {
	inv := w.inventory()
	return inv.Host(pick(w, slices.Collect(inv.HostsAt(inv.SiteNamed(pick(w, sites...)).ID).All())...))
}

func (w *world) somePool() *models.Pool {
	inv := w.inventory()
	return cmp.Or(inv.PoolNamed(pick(w, "solver", "docking", "wind-tunnel", "")), &inv.Pools[w.IntN(len(inv.Pools))])
}
