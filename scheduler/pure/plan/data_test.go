package plan

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// dataWorld is three sites in a ring of links, with four datasets that take a few seconds each to move.
type dataWorld struct {
	*testing.T
	*rand.Rand
	*Snapshot
	holds  map[models.ID]models.Hold
	lastID models.ID
}

const dataNow, dataHorizon = 100, 600

func newDataWorld(t *testing.T, seed uint64) *dataWorld {
	w := &dataWorld{T: t, Rand: rand.New(rand.NewPCG(seed, 7)), holds: map[models.ID]models.Hold{}}
	var sites []models.Site
	var hosts []models.Host
	var links []models.Pool
	for i := range 3 {
		site := models.Site{ID: models.ID(i + 1), Name: strconv.Itoa(i), BootTime: models.Seconds(w.IntN(3))}
		site.Settings.Data = models.DataSettings{Transfer: []string{"cp"}, Space: models.Bytes(4+w.IntN(4)) * 1e6, ReadRate: 2e6, Ahead: models.Seconds(w.IntN(9)), Keep: 25}
		sites = append(sites, site)
		for range 1 + w.IntN(4) {
			hosts = append(hosts, models.Host{ID: models.ID(len(hosts) + 1), SiteID: site.ID, Hardware: models.Hardware{Size: models.Size{Cores: 1}}})
		}
		links = append(links, models.Pool{ID: site.ID, Name: site.Name, Kind: models.PoolLink, Size: 4 + w.IntN(12), Ends: []string{site.Name, strconv.Itoa((i + 1) % 3)}})
	}
	inv := models.NewInventory(sites, hosts, links)
	for _, name := range []string{"a", "b", "c", "d"} {
		inv.Datasets = append(inv.Datasets, models.Dataset{Name: name, Size: models.Bytes(1+w.IntN(4)) * 1e6, Replicas: []models.Replica{{Site: strconv.Itoa(w.IntN(3))}}})
	}
	w.Snapshot = NewSnapshot(inv, nil).Apply(models.Edit{Stock: []models.CopyOf{{Dataset: "a", SiteID: 1}}})
	return w
}

func (w *dataWorld) resolve(req models.Request) (Demand, bool) {
	d, err := Resolve(w.Inventory, req, dataNow, func(models.Part, *models.Site) bool { return true })
	return d, err == nil
}

func (w *dataWorld) commit(edit models.Edit, booking models.ID) {
	for _, h := range edit.Drop {
		delete(w.holds, h.ID)
	}
	for i := range edit.Put {
		h := &edit.Put[i]
		if h.ID == 0 {
			w.lastID++
			h.ID, h.BookingID = w.lastID, booking
		}
		w.holds[h.ID] = *h
	}
	w.Snapshot = w.Apply(edit)
}

// check counts links and space second by second, and follows each input to where it comes from.
func (w *dataWorld) check() {
	w.Helper()
	for t := models.Time(dataNow); t < dataHorizon; t++ {
		type crossing struct {
			models.CopyOf
			models.Span
		}
		onLink, kept := map[models.ID]map[crossing]int{1: {}, 2: {}, 3: {}}, map[models.CopyOf]bool{}
		for _, h := range w.holds {
			for _, in := range h.Inputs {
				if h.IsTransfer() && h.Start <= t && t < h.End {
					onLink[h.PoolID][crossing{in.CopyOf, h.Span}] = h.Amount
				} else if !h.IsTransfer() && in.Since <= t && t < h.End && w.Inventory.DatasetNamed(in.Dataset).ReplicaAt(w.Inventory.Site(in.SiteID).Name) == nil {
					kept[in.CopyOf] = true
				}
			}
		}
		for _, link := range w.Inventory.Pools {
			free := link.Size
			for _, amount := range onLink[link.ID] {
				free -= amount
			}
			if counted := w.FreeInPool(link, models.SpanOf(t, 1)); free < 0 || free != counted {
				w.Fatalf("link %s has %d free at %d, and is counted to have %d", link.Name, free, t, counted)
			}
		}
		taken := map[models.ID]models.Bytes{}
		for of := range kept {
			taken[of.SiteID] += w.Inventory.DatasetNamed(of.Dataset).Size
			if taken[of.SiteID] > w.Inventory.Site(of.SiteID).Settings.Data.Space {
				w.Fatalf("site %d is over its space at %d", of.SiteID, t)
			}
		}
	}
	for _, h := range w.holds {
		for _, in := range h.Inputs {
			if !h.IsTransfer() && !w.arrives(h, in) {
				w.Fatalf("%+v is not there for %+v", in, h)
			}
		}
	}
}

func (w *dataWorld) arrives(h models.Hold, in models.Input) bool {
	dataset, site := w.Inventory.DatasetNamed(in.Dataset), w.Inventory.Site(in.SiteID)
	for _, link := range w.holds {
		if link.IsTransfer() && link.BookingID == h.BookingID && link.Inputs[0].CopyOf == in.CopyOf {
			return dataset.ReplicaAt(link.Inputs[0].Source) != nil && in.Since <= link.Start && link.End.Add(site.TimeToVerify(dataset.Size)) <= h.Start &&
				models.Bytes(link.Length())*models.Bandwidth(link.Amount).Rate() >= dataset.Size
		}
	}
	return dataset.ReplicaAt(site.Name) != nil || w.Stocked(in.CopyOf) && in.Since == dataNow
}

func TestDataIsThereInTimeAndLinksAndSpaceAreNeverOverbooked(t *testing.T) {
	var moved, waited int
	for seed := range uint64(100) {
		w := newDataWorld(t, seed)
		for booking := range models.ID(12) {
			req := models.Request{Duration: models.Seconds(1 + w.IntN(12)), Policy: models.CoAllocations()[w.IntN(3)]}
			for range 1 + w.IntN(2) {
				names := slices.Compact([]string{w.Inventory.Datasets[w.IntN(4)].Name, w.Inventory.Datasets[w.IntN(4)].Name})
				req.Parts = append(req.Parts, models.Part{Hosts: 1 + w.IntN(3), Datasets: names[:1+w.IntN(len(names))], Splittable: w.IntN(3) == 0})
			}
			d, valid := w.resolve(req)
			from := models.Time(dataNow + w.IntN(30))
			fit, found := w.Earliest(d, from, dataHorizon-20)
			if !valid || !found {
				continue
			}
			// Several datasets take their turns on the links greedily, so only with one is the earliest exact.
			for start := from; start < fit.Start && len(req.Parts) == 1 && len(req.Parts[0].Datasets) == 1; start++ {
				if _, fits := w.Fits(d, start); fits {
					t.Fatalf("seed %d: %+v fits at %d, and the earliest is said to be %d", seed, req, start, fit.Start)
				}
			}
			_, edit, placed := w.Place(d, fit.Start)
			if !placed {
				t.Fatalf("seed %d: %+v fits at %d, and cannot be placed", seed, req, fit.Start)
			}
			w.commit(edit, booking+1)
			moved, waited = moved+len(fit.Moves), waited+min(1, int(fit.Start-from))
			if w.IntN(4) == 0 {
				w.cancel(models.ID(1 + w.IntN(int(booking)+1)))
			}
		}
		w.check()
	}
	if moved < 100 || waited < 100 {
		t.Errorf("only %d transfers and %d waits were tried", moved, waited)
	}
}

func (w *dataWorld) cancel(booking models.ID) {
	var edit models.Edit
	for _, h := range w.holds {
		if h.BookingID == booking {
			edit.Drop = append(edit.Drop, h)
		}
	}
	w.commit(edit, 0)
}

// Replay places on counts with coalloc.Place, so the calendar must agree with that.
func TestAPartGoesWhereThePoliciesOfReplayPutIt(t *testing.T) {
	var split int
	for seed := range uint64(150) {
		w := newDataWorld(t, seed)
		for booking := range models.ID(4) {
			part, policy := models.Part{Hosts: 1 + w.IntN(5), Splittable: w.IntN(3) > 0}, models.CoAllocations()[w.IntN(3)]
			if booking == 0 {
				part.Datasets = []string{"b"}
			}
			d, valid := w.resolve(models.Request{Duration: 10, Policy: policy, Parts: []models.Part{part}})
			if !valid {
				continue
			}
			var free []int
			asked := coalloc.Part{Size: part.Hosts, Splittable: part.Splittable}
			for i, class := range w.Inventory.Classes {
				_, takes := w.lacks(d, d.parts[0], &w.Inventory.Sites[i], 300)
				free, asked.Choices = append(free, w.FreeHosts(class, models.SpanOf(300, 10))), append(asked.Choices, coalloc.Choice{Site: i, Transfer: takes})
			}
			var want, got [][2]int
			for _, share := range slices.Concat(coalloc.Place(policy, []coalloc.Part{asked}, free)...) {
				want = append(want, [2]int{share.Site, share.Size})
			}
			fit, edit, _ := w.Place(d, 300)
			for _, usage := range fit.Parts {
				got = append(got, [2]int{int(usage.Site.ID) - 1, usage.Cores})
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s put %+v at %v, where replay has %v", seed, policy, part, got, want)
			}
			w.commit(edit, booking+1)
			split += min(1, len(fit.Split))
		}
	}
	if split < 30 {
		t.Errorf("only %d parts were split", split)
	}
}
