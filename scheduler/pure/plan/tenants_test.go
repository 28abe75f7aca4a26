package plan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// The index may leave out only hosts that are full, and must give the others' tenants exactly.
func TestTheIndexOfTenantsAgreesWithALookAtEveryHold(t *testing.T) {
	var hosts []models.Host
	for id := range models.ID(4) {
		hosts = append(hosts, models.Host{ID: id + 1, SiteID: 1, Hardware: models.Hardware{Size: models.Size{Cores: 4, Memory: 8}}})
	}
	inv := models.NewInventory([]models.Site{{ID: 1}}, hosts, nil)
	class, snapshot, random := &inv.Classes[0], NewSnapshot(inv, nil), rand.New(rand.NewPCG(1, 0))
	span := func() models.Span {
		return models.SpanOf(models.Time(10+random.IntN(3)), models.Seconds(1+random.IntN(2)))
	}
	size := func() models.Size {
		return models.Size{Cores: 1 + random.IntN(2), Memory: models.Bytes(random.IntN(5))}
	}
	var held []models.Hold
	leftOut := 0
	for id := range models.ID(3000) {
		if i := random.IntN(40); i < len(held) {
			snapshot = snapshot.Apply(models.Edit{Drop: []models.Hold{held[i]}})
			held = slices.Delete(held, i, i+1)
		} else {
			first := models.ID(1 + random.IntN(3))
			h := models.Hold{ID: id + 1, SiteID: 1, Span: span(), Instances: 1, Size: size(), Hosts: models.HostsOf(first, first+models.ID(random.IntN(8)/7))}
			snapshot, held = snapshot.Apply(models.Edit{Put: []models.Hold{h}}), append(held, h)
		}
		during, in := span(), placement.Instance{Size: size()}
		taken := models.HostsHeld(slices.DeleteFunc(slices.Clone(held), func(h models.Hold) bool { return !h.Overlaps(during) }))
		if free := snapshot.untouched(class, during, anyKind...); free != len(hosts)-taken.Len() {
			t.Fatalf("%d hosts are said to be free, though %v are taken", free, taken)
		}
		indexed := snapshot.tenantsWithRoom(class, class.Hosts, during, in)
		for host, all := range snapshot.tenants(1, class.Hosts, during) {
			room := placement.Host{Site: inv.Site(1), Hardware: &class.Hardware, Tenants: all}.Room(in)
			found, listed := indexed[host]
			if listed && len(found) != len(all) || !listed && room > 0 {
				t.Fatalf("host %d has room for %d beside %d tenants, and the index gives %d", host, room, len(all), len(found))
			}
			if !listed {
				leftOut++
			}
		}
	}
	if leftOut < 50 {
		t.Errorf("only %d full hosts were left out", leftOut)
	}
}
