package plan

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
)

// world is a small federation with its holds in a plain list. Its oracles look
// at every second, and try every host.
type world struct {
	*testing.T
	*rand.Rand
	seed     uint64
	inv      *models.Inventory
	snapshot *Snapshot
	holds    map[models.ID]models.Hold
	lastID   models.ID
	now      models.Time
}

const (
	firstSecond models.Time = 100
	lastSecond  models.Time = 220
)

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), seed: seed, holds: map[models.ID]models.Hold{}, now: firstSecond}
	sites := []models.Site{{ID: 1, Name: "north"}, {ID: 2, Name: "south", BootTime: models.Seconds(w.IntN(3))}}
	hardware := []models.Hardware{
		{Size: models.Size{Cores: 4, Memory: 8}},
		{Size: models.Size{Cores: 4, Memory: 8}},
		{Size: models.Size{Cores: 8, Memory: 4}},
		{Size: models.Size{Cores: 4, Memory: 8, GPUs: 1}},
	}
	if seed%3 > 0 {
		hardware = hardware[:1] // Larger classes have more to re-seat.
	}
	var hosts []models.Host
	for i := range 3 + w.IntN(4) {
		// The IDs straddle a word of the bitset.
		hosts = append(hosts, models.Host{ID: models.ID(61 + i), SiteID: 1 + models.ID(w.IntN(6)/5), Hardware: hardware[w.IntN(len(hardware))]})
	}
	w.inv = models.NewInventory(sites, hosts, []models.Pool{{ID: 1, Name: "solver", Size: 3}})
	w.snapshot = NewSnapshot(w.inv, nil)
	return w
}

func (w *world) failf(format string, args ...any) {
	w.Helper()
	w.Fatalf("seed %d: %s\nclasses %+v\nholds %+v", w.seed, fmt.Sprintf(format, args...), w.inv.Classes, w.sorted())
}

func (w *world) sorted() []models.Hold {
	return slices.SortedFunc(maps.Values(w.holds), func(a, b models.Hold) int { return int(a.Start-b.Start)<<20 + int(a.ID-b.ID) })
}

// demand draws requests until one could ever fit.
func (w *world) demand(instances bool) Demand {
	for {
		req := models.Request{Duration: models.Seconds(1 + w.IntN(6)), Pools: map[string]int{}}
		for range 1 + w.IntN(4)/3 + w.IntN(6)/5 {
			part := models.Part{Hosts: 1 + w.IntN(5)/3, Site: []string{"", "north", "north", "south"}[w.IntN(4)]}
			part.GPUs, part.Memory = w.IntN(6)/5, models.Bytes(w.IntN(5)/4*8)
			if instances && w.IntN(3) == 0 {
				part.Hosts, part.Instances, part.Cores, part.Memory = 0, 1+w.IntN(4), 1+w.IntN(3), models.Bytes(w.IntN(4))
			}
			req.Parts = append(req.Parts, part)
		}
		if w.IntN(4) == 0 {
			req.Pools["solver"] = 1 + w.IntN(3)
		}
		if d, err := Resolve(w.inv, req, w.now, func(models.Part, *models.Site) bool { return true }); err == nil {
			if _, packs := NewSnapshot(w.inv, nil).Fits(d, lastSecond); packs {
				return d
			}
		}
	}
}

func (w *world) start() models.Time { return w.now + models.Time(w.IntN(20)) }

// commit applies an edit as the calendar would, and checks that it did to others only what it may.
func (w *world) commit(edit models.Edit) {
	w.Helper()
	before := w.entitlements()
	booking := w.lastID + 1
	for _, h := range edit.Drop {
		if !slices.Equal(w.holds[h.ID].Hosts, h.Hosts) || w.holds[h.ID].Span != h.Span {
			w.failf("dropped %+v, which is not as it is stored", h)
		}
		delete(w.holds, h.ID)
	}
	for i := range edit.Put {
		h := &edit.Put[i]
		if h.ID == 0 {
			w.lastID++
			h.ID = w.lastID
			if h.BookingID+h.MaintenanceID == 0 {
				h.BookingID = booking
			}
		}
		w.holds[h.ID] = *h
	}
	w.snapshot = w.snapshot.Apply(edit)
	after := w.entitlements()
	for what, amount := range before {
		if after[what] != amount {
			w.failf("%s was %d, and is %d", what, amount, after[what])
		}
	}
	w.checkNotOverbooked()
	w.checkCounts()
}

// entitlements is what no re-seating may change: each part's start and its
// amount of each class, and a pinned hold's very hosts.
func (w *world) entitlements() map[string]int {
	amounts := map[string]int{}
	for _, h := range w.holds {
		for _, class := range w.inv.Classes {
			amounts[fmt.Sprintf("booking %d part %d at %d in class %d", h.BookingID, h.Part, h.Start, class.Index)] += h.Hosts.Shared(class.Hosts) * max(1, h.Instances)
		}
		if h.Pinned {
			amounts[fmt.Sprintf("hold %d on %v", h.ID, h.Hosts)]++
		}
	}
	maps.DeleteFunc(amounts, func(what string, n int) bool { return n == 0 || what[:10] == "booking 0 " })
	return amounts
}

func (w *world) on(host models.ID, t models.Time) (holds []models.Hold) {
	for _, h := range w.holds {
		if h.Contains(t) && h.Hosts.Has(host) {
			holds = append(holds, h)
		}
	}
	return holds
}

// starts are the only moments at which anything can become overbooked.
func (w *world) starts() (times []models.Time) {
	for _, h := range w.holds {
		times = append(times, h.Start)
	}
	slices.Sort(times)
	return slices.Compact(times)
}

func (w *world) checkNotOverbooked() {
	w.Helper()
	for _, t := range w.starts() {
		for _, class := range w.inv.Classes {
			for host := range class.Hosts.All() {
				left := class.Size
				for _, h := range w.on(host, t) {
					switch {
					case h.MaintenanceID != 0:
					case h.Instances == 0:
						left.Cores -= class.Cores
					default:
						left = models.Size{Cores: left.Cores - h.Instances*h.Cores, Memory: left.Memory - models.Bytes(h.Instances)*h.Memory, GPUs: left.GPUs - h.Instances*h.GPUs}
					}
				}
				if left.Cores < 0 || left.Memory < 0 || left.GPUs < 0 {
					w.failf("host %d is overbooked at %d", host, t)
				}
			}
		}
		if w.poolUse(t) > w.inv.Pools[0].Size {
			w.failf("the pool is overbooked at %d", t)
		}
	}
}

func (w *world) poolUse(t models.Time) (use int) {
	for _, h := range w.holds {
		if h.Contains(t) {
			use += h.Amount
		}
	}
	return use
}

func (w *world) checkCounts() {
	w.Helper()
	for t := w.now; t < w.now+25; t++ {
		for _, class := range w.inv.Classes {
			free := 0
			for host := range class.Hosts.All() {
				if w.on(host, t) == nil {
					free++
				}
			}
			if got := w.snapshot.FreeHosts(class, models.SpanOf(t, 1)); got != free {
				w.failf("class %d at %d: counted %d free, and there are %d", class.Index, t, got, free)
			}
		}
	}
}

// pin pins, as the runner does, the holds that start by a time.
func (w *world) pin(by models.Time) {
	var edit models.Edit
	for _, h := range w.sorted() {
		if h.Start <= by && !h.Pinned && h.BookingID != 0 {
			edit.Drop = append(edit.Drop, h)
			h.Pinned = true
			edit.Put = append(edit.Put, h)
		}
	}
	w.commit(edit)
}

// wish is one host, wanted for a span, from among some.
type wish struct {
	models.Span
	from models.HostSet
}

// wishesOf splits holds into single hosts: any of the class, or just the one if it may not move.
func (w *world) wishesOf(holds []models.Hold, mayMove bool) (wishes []wish) {
	for _, h := range holds {
		for _, class := range w.inv.Classes {
			for host := range h.Hosts.Intersect(class.Hosts).All() {
				from := class.Hosts
				if !mayMove || kindOf(&h) != movable {
					from = models.HostsOf(host)
				}
				if h.End > w.now {
					wishes = append(wishes, wish{h.Span, from})
				}
			}
		}
	}
	return wishes
}

// grantable tries every host for every wish.
func grantable(wishes []wish) bool {
	slices.SortStableFunc(wishes, func(a, b wish) int { return int(a.Start - b.Start) })
	deadEnds := map[string]bool{}
	var grant func(i int, busyUntil [8]models.Time) bool
	grant = func(i int, busyUntil [8]models.Time) bool {
		if i == len(wishes) {
			return true
		}
		for host := range busyUntil {
			busyUntil[host] = max(busyUntil[host], wishes[i].Start)
		}
		key := fmt.Sprint(i, busyUntil)
		if deadEnds[key] {
			return false
		}
		for host := range wishes[i].from.All() {
			if next := busyUntil; next[host-61] <= wishes[i].Start {
				next[host-61] = wishes[i].End
				if grant(i+1, next) {
					return true
				}
			}
		}
		deadEnds[key] = true
		return false
	}
	return grant(0, [8]models.Time{})
}

// couldFit is the oracle for whole hosts: every site for every part, then every host.
func (w *world) couldFit(d Demand, start models.Time, mayMove bool) bool {
	span := models.SpanOf(start, d.Length)
	for t := span.Start; t < span.End; t++ {
		if len(d.pools) > 0 && w.poolUse(t)+d.pools[0].amount > d.pools[0].Size {
			return false
		}
	}
	var choose func(parts []need, wishes []wish) bool
	choose = func(parts []need, wishes []wish) bool {
		if len(parts) == 0 {
			return grantable(w.beside(wishes, mayMove))
		}
		part := parts[0].Part
		return slices.ContainsFunc(w.inv.Sites, func(site models.Site) bool {
			one := wish{Span: models.Span{Start: start.Add(-site.BootTime), End: span.End}}
			for _, class := range w.inv.ClassesAt(site.ID) {
				if class.GPUs >= part.GPUs && class.Memory >= part.Memory {
					one.from = one.from.Union(class.Hosts)
				}
			}
			return (part.Site == "" || part.Site == site.Name) && one.Start >= w.now &&
				choose(parts[1:], slices.Concat(wishes, slices.Repeat([]wish{one}, part.Hosts)))
		})
	}
	return choose(d.parts, nil)
}

// beside adds what is already held to some wishes. If nothing may move, it only narrows them.
func (w *world) beside(wishes []wish, mayMove bool) []wish {
	if mayMove {
		return slices.Concat(wishes, w.wishesOf(w.sorted(), true))
	}
	wishes = slices.Clone(wishes)
	for i := range wishes {
		for _, h := range w.holds {
			if h.Overlaps(wishes[i].Span) {
				wishes[i].from = wishes[i].from.Without(h.Hosts)
			}
		}
	}
	return wishes
}
