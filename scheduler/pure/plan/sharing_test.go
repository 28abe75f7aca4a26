package plan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
)

// imageSite is one libvirt site, whose link takes a second for each host to get its image.
type imageSite struct {
	*testing.T
	*Snapshot
	holds []models.Hold
}

func newImageSite(t *testing.T, overcommit int, hardware ...models.Hardware) *imageSite {
	site := models.Site{ID: 1, Name: "cloud", Driver: models.DriverLibvirt, BootTime: 5, LearnedRate: 1000}
	site.Settings.Overcommit, site.Settings.Images = overcommit, models.ImageSettings{Ahead: 20, Cache: 1500}
	var hosts []models.Host
	for i, h := range hardware {
		hosts = append(hosts, models.Host{ID: models.ID(i + 1), SiteID: 1, Name: string(rune('a' + i)), Hardware: h})
	}
	inv := models.NewInventory([]models.Site{site}, hosts, nil)
	inv.Images = []models.Image{{Name: "os", Versions: []models.ImageVersion{{ID: 7, Image: "os", Number: 1, Size: 1000}, {ID: 8, Image: "os", Number: 2, Size: 1000}}}}
	return &imageSite{T: t, Snapshot: NewSnapshot(inv, nil)}
}

func anywhere(models.Part, *models.Site) bool { return true }

func (c *imageSite) demand(length models.Seconds, parts ...models.Part) Demand {
	c.Helper()
	d, err := Resolve(c.Inventory, models.Request{Duration: length, Parts: parts}, 100, anywhere)
	if err != nil {
		c.Fatal(err)
	}
	return d
}

// book gives the new holds, or none.
func (c *imageSite) book(start models.Time, length models.Seconds, parts ...models.Part) (own []models.Hold) {
	c.Helper()
	if _, edit, ok := c.Place(c.demand(length, parts...), start); ok {
		own = c.commit(edit)
	}
	return own
}

func (c *imageSite) commit(edit models.Edit) (added []models.Hold) {
	var last models.ID
	for _, h := range c.holds {
		last = max(last, h.ID)
	}
	c.holds = slices.DeleteFunc(c.holds, func(h models.Hold) bool {
		return slices.ContainsFunc(edit.Drop, func(dropped models.Hold) bool { return dropped.ID == h.ID })
	})
	for i, booking := 0, last+1; i < len(edit.Put); i++ {
		if h := &edit.Put[i]; h.ID == 0 {
			last++
			if h.BookingID == 0 {
				h.BookingID = booking
			}
			h.ID = last
			added = append(added, *h)
		}
	}
	c.holds, c.Snapshot = append(c.holds, edit.Put...), c.Apply(edit)
	return added
}

func sharing(n, cores int, how models.Tenancy) models.Part {
	return models.Part{Instances: n, Size: models.Size{Cores: cores}, Tenancy: how}
}

var twoNodes = models.Hardware{Size: models.Size{Cores: 8, Memory: 64, Bandwidth: 10}, NUMANodes: 2}

// checkHosts is the oracle: it looks at every core of every host in every second.
func (c *imageSite) checkHosts(seed uint64, ratio int) {
	c.Helper()
	for t := models.Time(100); t < 150; t++ {
		for host := range c.Inventory.HostsAt(1).All() {
			var pinned [8]int
			var shared, dedicated, whole, bandwidth int
			for _, h := range c.holds {
				if !h.Contains(t) || !h.Hosts.Has(host) {
					continue
				}
				bandwidth += h.Instances * int(h.Bandwidth)
				if h.Instances == 0 {
					whole++
				} else if h.Pins == nil {
					shared += h.Instances * h.Cores
				}
				for i := range len(h.Pins) / max(1, h.Cores) {
					for _, core := range h.PinsOf(i) {
						pinned[core], dedicated = pinned[core]+1, dedicated+1
						if pinned[core] > 1 || core/4 != h.PinsOf(i)[0]/4 {
							c.Fatalf("seed %d: at %d core %d of host %d is pinned twice, or across nodes: %+v", seed, t, core, host, c.holds)
						}
					}
				}
			}
			if 100*shared > (8-dedicated)*ratio || bandwidth > 10 || whole > 1 || whole == 1 && shared+dedicated > 0 {
				c.Fatalf("seed %d: at %d host %d is overbooked: %+v", seed, t, host, c.holds)
			}
		}
	}
}

func TestNoMixOfSharingOverbooksAHost(t *testing.T) {
	var accepted, extended, spared int
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 2))
		ratio := []int{100, 150, 400}[seed%3]
		c := newImageSite(t, ratio, twoNodes, twoNodes, twoNodes)
		for range 30 {
			part := sharing(1+r.IntN(3), 1+r.IntN(4), []models.Tenancy{models.Shared, models.Shared, models.Dedicated, models.Dedicated, models.Alone}[r.IntN(5)])
			part.Bandwidth = models.Bandwidth(r.IntN(2) * r.IntN(6))
			own := c.book(105+models.Time(r.IntN(25)), models.Seconds(1+r.IntN(8)), part)
			accepted += min(1, len(own))
			switch {
			case own != nil && r.IntN(3) == 0:
				if edit, short := c.Extend(own, 3); short == nil {
					c.commit(edit)
					extended++
				}
			case own != nil && r.IntN(2) == 0:
				if slots, edit, ok := c.Spare(part, 0, own[0], own[0].Start, 1, own[0].Hosts); ok {
					more := own[0]
					more.ID, more.Instances, more.Hosts, more.Pins = 0, min(1, more.Instances), models.HostsOf(slots[0].HostID), slots[0].Pins
					if own[0].Hosts.Has(slots[0].HostID) {
						t.Fatalf("seed %d: the spare is on a host to avoid", seed)
					}
					c.commit(edit)
					c.commit(models.Edit{Put: []models.Hold{more}})
					spared++
				}
			}
			c.checkHosts(seed, ratio)
		}
	}
	atLeast(t, "bookings", accepted, 400)
	atLeast(t, "extensions", extended, 50)
	atLeast(t, "spares", spared, 50)
}

func TestSharedCoresGoAsFarAsTheRatioAndDedicatedOnesNoFurtherThanANode(t *testing.T) {
	c := newImageSite(t, 200, twoNodes)
	if own := c.book(200, 10, sharing(1, 3, models.Dedicated)); !slices.Equal(own[0].Pins, []int{0, 1, 2}) {
		t.Errorf("pins %v", own[0].Pins)
	}
	if own := c.book(200, 10, sharing(1, 2, models.Dedicated)); !slices.Equal(own[0].Pins, []int{4, 5}) {
		t.Errorf("an instance must not straddle nodes: %v", own[0].Pins)
	}
	if c.book(200, 10, sharing(7, 1, "")) != nil || c.book(200, 10, sharing(6, 1, "")) == nil {
		t.Error("three cores are left, which carry six shared ones")
	}
	if c.book(200, 10, sharing(1, 1, models.Dedicated)) != nil {
		t.Error("a core was pinned from under the shared instances")
	}
	_, err := Resolve(c.Inventory, models.Request{Duration: 1, Parts: []models.Part{sharing(1, 5, models.Dedicated)}}, 100, anywhere)
	if err == nil {
		t.Error("five cores fit in a node of four")
	}
}

func TestAPartGetsThePerformanceThatItAsksFor(t *testing.T) {
	size := models.Size{Cores: 4, Memory: 8}
	c := newImageSite(t, 0,
		models.Hardware{Size: size, Subnet: "a"},
		models.Hardware{Size: size, Subnet: "b", CPUModel: "AMD EPYC 9654", Speed: 1.4},
		models.Hardware{Size: size, Subnet: "b", Fabric: "infiniband"},
		models.Hardware{Size: models.Size{Cores: 4, Memory: 8, Bandwidth: 1000}, Subnet: "c"})
	for i, test := range []struct {
		part models.Part
		want models.HostSet
	}{
		{models.Part{Hosts: 1, CPUModel: "epyc"}, models.HostsOf(2)},
		{models.Part{Hosts: 1, Speed: 1.2}, models.HostsOf(2)},
		{models.Part{Hosts: 1, Fabric: "InfiniBand"}, models.HostsOf(3)},
		{models.Part{Hosts: 2, OneSubnet: true}, models.HostsOf(2, 3)},
		{models.Part{Instances: 2, Size: models.Size{Cores: 1, Bandwidth: 500}}, models.HostsOf(4)},
	} {
		own := c.book(200+20*models.Time(i), 10, test.part)
		if got := models.HostsHeld(own); !slices.Equal(got, test.want) {
			t.Errorf("%+v got %v, not %v", test.part, got, test.want)
		}
		why := c.Apply(models.Edit{Drop: own}).WhyHere(test.part, 0, own, anywhere)
		lost := 0
		for _, passed := range why.PassedOver {
			lost += passed.Hosts
		}
		if why.Considered != 4 || why.Eligible != test.want.Len() || lost != 4-why.Eligible || len(why.Scores) != why.Eligible {
			t.Errorf("%+v is explained as %+v", test.part, why)
		}
	}
}
