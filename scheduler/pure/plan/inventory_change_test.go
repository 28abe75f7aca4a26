package plan

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

func (w *world) namedHosts() (hosts []models.Host) {
	for id := models.ID(61); w.inv.Host(id) != nil; id++ {
		host := *w.inv.Host(id)
		host.Name = id.String()
		hosts = append(hosts, host)
	}
	return hosts
}

// changedInventory alters some of what counts, at random.
func (w *world) changedInventory() *models.Inventory {
	sites, pools := slices.Clone(w.inv.Sites), slices.Clone(w.inv.Pools)
	hosts := w.namedHosts()
	for range 1 + w.IntN(2) {
		host, site := &hosts[w.IntN(len(hosts))], &sites[w.IntN(len(sites))]
		switch w.IntN(8) {
		case 0:
			host.Retired = !host.Retired
		case 1:
			host.Cores = 4 << w.IntN(2)
		case 2:
			host.GPUs = 1 - host.GPUs
		case 3:
			hosts = append(hosts, models.Host{ID: models.ID(61 + len(hosts)), Name: fmt.Sprint(61 + len(hosts)), SiteID: site.ID, Hardware: host.Hardware})
		case 4:
			site.Settings.Overcommit = 100 + 50*w.IntN(3)
		case 5:
			site.Settings.Lending.MaxHosts = 10 * w.IntN(2)
		case 6:
			site.Driver = []models.Driver{models.DriverManual, models.DriverLibvirt}[w.IntN(2)]
		default:
			pools = append(pools, models.Pool{ID: models.ID(len(pools) + 1), Size: 1})
		}
	}
	return models.NewInventory(sites, hosts, pools)
}

// counts writes out all that a snapshot derives from its holds and its inventory.
func counts(s *Snapshot) (lines []string) {
	write := func(what string, of any, use *timeline.Timeline) {
		var levels []int
		for t := firstSecond - 5; use != nil && t < lastSecond; t++ {
			levels = append(levels, use.Peak(models.SpanOf(t, 1)))
		}
		lines = append(lines, fmt.Sprint(what, of, levels))
	}
	for i := range s.Inventory.Classes {
		write("hosts of class ", i, s.classUse[i])
		write("cores of class ", i, s.coreUse[i])
	}
	for _, pool := range s.Inventory.Pools {
		write("pool ", pool.ID, s.poolUse[pool.ID])
	}
	for _, site := range s.Inventory.Sites {
		write("lent by ", site.ID, s.lentUse[site.ID])
		write("link of ", site.ID, s.linkUse[site.ID])
		for h := range s.HostHolds(site.ID, allTime) {
			lines = append(lines, fmt.Sprint("hold ", h.ID))
		}
		for h := range s.ImageHolds(site.ID, 0) {
			lines = append(lines, fmt.Sprint("image of hold ", h.ID))
		}
	}
	return lines
}

func TestTakingOverAnInventoryEqualsBuildingTheCalendarAnew(t *testing.T) {
	for seed := range uint64(200) {
		w := newWorld(t, seed)
		w.inv = models.NewInventory(w.inv.Sites, w.namedHosts(), w.inv.Pools)
		w.snapshot = NewSnapshot(w.inv, nil)
		for range 12 {
			if _, edit, fits := w.snapshot.Place(w.demand(true), w.start()); fits {
				for i := range edit.Put {
					if h := &edit.Put[i]; h.ID == 0 && h.PoolID == 0 && w.IntN(3) == 0 {
						h.VersionID, h.Staging = 1, models.SpanOf(h.Start-2, 2)
					}
				}
				w.commit(edit)
			}
		}
		w.close()
		for range 6 {
			before, was := w.snapshot, counts(w.snapshot)
			w.inv = w.changedInventory()
			w.snapshot = before.WithInventory(w.inv)
			if got, want := counts(w.snapshot), counts(NewSnapshot(w.inv, w.sorted())); !slices.Equal(got, want) {
				w.failf("it counts\n%q\nand not\n%q", got, want)
			}
			if !slices.Equal(counts(before), was) {
				w.failf("the earlier snapshot has changed")
			}
		}
	}
}

func TestAnEditThatLeavesCapacityAloneCountsNoHoldAgain(t *testing.T) {
	w := newWorld(t, 1)
	sites := slices.Clone(w.inv.Sites)
	sites[0].Description, sites[0].BootTime, sites[0].LearnedBoot = "Another", 7, 9
	hosts := w.namedHosts()
	for i := range hosts {
		hosts[i].Labels, hosts[i].Memory = []string{"new"}, 2*hosts[i].Memory
	}
	if _, altered := compareInventories(w.inv, models.NewInventory(sites, hosts, []models.Pool{{ID: 1, Size: 9}})); len(altered) > 0 {
		t.Errorf("holds on %v are counted again", altered)
	}
}

func TestEditsMayNameAPoolThatHasComeAndGone(t *testing.T) {
	w := newWorld(t, 1)
	gone := []models.Hold{{ID: 1, PoolID: 7, Amount: 1, Span: models.SpanOf(firstSecond, 5)}}
	if after := w.snapshot.WithInventory(w.inv, models.Edit{Put: gone}, models.Edit{Drop: gone}); !slices.Equal(counts(after), counts(w.snapshot)) {
		t.Errorf("it counts %q", counts(after))
	}
}
