package plan

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/berth-portal/berth/models"
)

// fullOfBronze gives a site on which preemptible work of random widths and ages has every host.
func fullOfBronze(random *rand.Rand, now models.Time) (*Snapshot, []models.Hold) {
	var hosts []models.Host
	var holds []models.Hold
	for id := range models.ID(3 + random.IntN(5)) {
		hold := models.Hold{ID: id + 1, BookingID: id + 1, SiteID: 1, Pinned: true, Span: models.Span{Start: now - models.Time(1+random.IntN(90)), End: now + 500}}
		for range 1 + random.IntN(4) {
			hosts = append(hosts, models.Host{ID: models.ID(len(hosts) + 1), SiteID: 1, Hardware: models.Hardware{Size: models.Size{Cores: 1}}})
			hold.Hosts = hold.Hosts.Union(models.HostsOf(models.ID(len(hosts))))
		}
		hold.Yield = &models.Yield{Saved: hold.Start, Cores: hold.Hosts.Len(), Grace: 5, Preemptions: random.IntN(2)}
		holds = append(holds, hold)
	}
	return NewSnapshot(models.NewInventory([]models.Site{{ID: 1, Name: "north"}}, hosts, nil), holds), holds
}

func TestVictimsAreEnoughAllNeededAndNearTheLeastHarm(t *testing.T) {
	const now, cases = models.Time(100), 300
	var ratios float64
	for seed := range uint64(cases) {
		random := rand.New(rand.NewPCG(seed, 2))
		snapshot, holds := fullOfBronze(random, now)
		wanted := 1 + random.IntN(snapshot.Inventory.Classes[0].Hosts.Len())
		d, err := Resolve(snapshot.Inventory, models.Request{Duration: 10, Parts: []models.Part{{Hosts: wanted}}}, now, func(models.Part, *models.Site) bool { return true })
		yielded, by := snapshot.Yielded(now)
		fit, fits := yielded.Fits(d, by)
		fit, ok := snapshot.Victims(d, fit)
		if err != nil || !fits || !ok {
			t.Fatalf("seed %d: %v, %t, %t", seed, err, fits, ok)
		}
		// weigh gives the hosts and the harm of a subset of the holds.
		weigh := func(subset int) (hosts int, harm float64) {
			for i, h := range holds {
				if subset&(1<<i) != 0 {
					hosts, harm = hosts+h.Yield.Cores, harm+float64((h.Yield.Cores*int(by-h.Start)+1)*(1+h.Yield.Preemptions))
				}
			}
			return hosts, harm
		}
		chosen, least := 0, math.Inf(1)
		for _, victim := range fit.Victims {
			chosen |= 1 << (victim.BookingID - 1)
		}
		for subset := range 1 << len(holds) {
			if hosts, harm := weigh(subset); hosts >= wanted {
				least = min(least, harm)
				if subset != chosen && subset&chosen == subset {
					t.Fatalf("seed %d: %b were taken, though %b are enough", seed, chosen, subset)
				}
			}
		}
		hosts, harm := weigh(chosen)
		ratios += harm / least
		if hosts < wanted {
			t.Fatalf("seed %d: %d hosts were freed for %d", seed, hosts, wanted)
		}
	}
	t.Logf("mean harm is %.3f of the least", ratios/cases)
	if ratios/cases > 1.1 {
		t.Fail()
	}
}
