package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
)

// newCluster has hosts of 8 cores and 64 bytes, of which others have so many cores each until 100.
func newCluster(t *testing.T, othersCores ...int) *cloud {
	site := models.Site{ID: 1, Driver: models.DriverSlurm, Rules: &models.ClusterRules{}}
	site.Settings.Lending.MaxHosts = len(othersCores)
	var hosts []models.Host
	var holds []models.Hold
	for i, cores := range othersCores {
		id := models.ID(i + 1)
		hosts = append(hosts, models.Host{ID: id, SiteID: 1, Hardware: models.Hardware{Size: models.Size{Cores: 8, Memory: 64}}})
		if cores > 0 {
			holds = append(holds, othersJob(1000+id, id, models.Span{End: 100}, models.Size{Cores: cores}))
		}
	}
	return &cloud{T: t, Snapshot: NewSnapshot(models.NewInventory([]models.Site{site}, hosts, nil), holds)}
}

func othersJob(id, host models.ID, span models.Span, size models.Size) models.Hold {
	return models.Hold{ID: id, Outside: true, SiteID: 1, Span: span, Hosts: models.HostsOf(host), Instances: 1, Size: size}
}

func TestOneJobIsSeatedAsItsClusterCanReserveIt(t *testing.T) {
	for name, c := range map[string]struct {
		others []int
		part   models.Part
		want   string
	}{
		"on one host":                   {[]int{1, 0}, instances(7, 1, 0), "[7 0]"},
		"equally":                       {[]int{1, 1, 1}, instances(8, 1, 0), "[4 4 0]"},
		"host after host, by their sum": {[]int{5, 1, 6}, instances(11, 1, 0), "[3 7 1]"},
		"with room for one more":        {[]int{2, 2, 6}, instances(5, 2, 0), "[3 2 0]"},
		"not without that room":         {[]int{2, 4, 8}, instances(5, 2, 0), "none"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := newCluster(t, c.others...)
			d, _ := cluster.demand(10, c.part).Narrowed(func(_ int, _ *models.Site, classes []*models.Class) Narrowing {
				return Narrowing{Groups: [][]*models.Class{classes}, Spread: Spread{Evenly: true}}
			})
			got := "none"
			if _, edit, ok := cluster.Place(d, 0); ok {
				on := make([]int, len(c.others))
				for _, slot := range models.SlotsOf(edit.Put) {
					on[slot.HostID-1]++
				}
				got = fmt.Sprint(on)
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestABookingDodgesOthersJobsOnlyIfTheyLeaveItTooLittle(t *testing.T) {
	c := newCluster(t, 0, 0, 0)
	booked := []models.Hold{
		{ID: 1, BookingID: 1, SiteID: 1, Span: models.Span{Start: 50, End: 60}, Hosts: models.HostsOf(1), Instances: 1, Size: models.Size{Cores: 4, Memory: 40}},
		{ID: 2, BookingID: 2, SiteID: 1, Span: models.Span{Start: 70, End: 80}, Hosts: models.HostsOf(2)},
	}
	for want, job := range map[string]models.Hold{
		"[]":  othersJob(9, 1, models.Span{End: 100}, models.Size{Cores: 4, Memory: 24}),
		"[1]": othersJob(9, 1, models.Span{End: 100}, models.Size{Memory: 25}),
		"[2]": othersJob(9, 2, models.Span{End: 71}, models.Size{Cores: 1}),
	} {
		s := c.Apply(models.Edit{Put: append(slices.Clone(booked), job)})
		edit, moved, stuck := s.Dodge(1, 0, nil)
		if _, again, _ := s.Apply(edit).Dodge(1, 0, nil); fmt.Sprint(moved) != want || again != nil || stuck != nil {
			t.Errorf("beside %+v it moved %v, and then %v", job.Size, moved, again)
		}
	}
}

// Others' jobs come and go over bookings in any order, and the counts must not depend on that.
func TestCountsBesideOthersJobsAreThoseOfTheHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	c := newCluster(t, 0, 0, 0, 0)
	var holds []models.Hold
	for id := models.ID(1); id <= 600; id++ {
		span, host := models.SpanOf(models.Time(random.IntN(20)), models.Seconds(1+random.IntN(10))), models.ID(1+random.IntN(4))
		h := othersJob(id, host, span, models.Size{Cores: random.IntN(3), Memory: 1})
		switch kind := random.IntN(6); {
		case kind < 2 && len(holds) > 0:
			i := random.IntN(len(holds))
			c.Snapshot, holds = c.Apply(models.Edit{Drop: []models.Hold{holds[i]}}), slices.Delete(holds, i, i+1)
			continue
		case kind == 2:
			h.Instances = 0
		case kind > 3:
			h.Outside, h.BookingID, h.Instances, h.Cores = false, id, kind-4, 1
		}
		clashes := func(o models.Hold) bool {
			return !h.Outside && !o.Outside && o.Overlaps(span) && o.Hosts.Has(host) && h.Instances*o.Instances == 0
		}
		if slices.ContainsFunc(holds, clashes) {
			continue
		}
		c.Snapshot, holds = c.Apply(models.Edit{Put: []models.Hold{h}}), append(holds, h)
		at := models.SpanOf(models.Time(random.IntN(30)), 1)
		var used, lent models.HostSet
		for _, o := range holds {
			if o.Overlaps(at) {
				used = used.Union(o.Hosts)
			}
			if o.Overlaps(at) && !o.Outside {
				lent = lent.Union(o.Hosts)
			}
		}
		if free, left := c.FreeHosts(c.Inventory.Classes[0], at), c.LeftToLend(c.Inventory.Site(1), at); free != 4-used.Len() || left != 4-lent.Len() {
			t.Fatalf("after hold %d, %d hosts are free and %d left to lend, with %d used and %d lent", id, free, left, used.Len(), lent.Len())
		}
	}
}

func TestTheEarliestStartBesideOthersJobsIsTheFirstThatFits(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		c := newCluster(t, 0, 0, 0)
		for id := models.ID(1); id <= 9; id++ {
			size := models.Size{Cores: 1 + random.IntN(2), Memory: models.Bytes(random.IntN(20))}
			c.Snapshot = c.Apply(models.Edit{Put: []models.Hold{othersJob(id, 1+id%3, models.Span{End: models.Time(1 + random.IntN(30))}, size)}})
		}
		d := c.demand(5, instances(1+random.IntN(3), 1+random.IntN(8), models.Bytes(random.IntN(64))))
		var want models.Time
		for _, fits := c.Fits(d, want); !fits; _, fits = c.Fits(d, want) {
			want++
		}
		if fit, found := c.Earliest(d, 0, 100); !found || fit.Start != want {
			t.Fatalf("it is found at %d, and fits at %d", fit.Start, want)
		}
	}
}
