//go:build full

package openstack

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

func TestABookingOutlivesACellThatIsDown(t *testing.T) {
	p := newPortal(t, `{names: host1, cores: 8, memory: 64GiB}`)
	b := p.await(p.book(`"instances": 1, "cores": 1, "memory": "1GiB"`), "active", "host1")
	id := p.servers("")[0].ID

	revive := p.TakeCellDown(t)
	await(t, "the machine is unreachable, and its host drained", func() bool {
		b = p.call("GET", "/"+b.ID, "")
		if b.State != "active" {
			t.Fatalf("it is %s: %s", b.State, b.Reason)
		}
		return b.Parts[0].Machines[0].State == "unreachable" && strings.Contains(p.condition().Hosts[1].Drained, "cell")
	})
	if state := p.condition().Hosts[1]; state.Misses > 0 {
		t.Errorf("the host is on its way to being marked down: %+v", state)
	}

	revive()
	p.await(b, "active", "host1")
	if p.servers("")[0].ID != id {
		t.Error("the server was replaced")
	}
	p.call("DELETE", "/"+b.ID, "")
	p.await(b, "done")
}

func TestAHostOfDedicatedCPUsBootsWholeAndInInstances(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	hosts, err := b.driver.Discover(t.Context(), b.site, nil)
	must.OK(b, err)
	host3 := hosts[2]
	for want, slot := range map[string]site.Slot{
		"8 map[hw:cpu_policy:dedicated hw:numa_nodes:2]": {Host: host3, Size: host3.Size, Whole: true},
		"2 map[hw:cpu_policy:dedicated hw:numa_nodes:1]": {Host: host3, Size: small},
	} {
		work := b.work(host3)
		work.Slots[0] = slot
		seen := b.drive(work, "it has settled", func(o models.Observation) bool { return o.Machines[0].State != models.Booting })
		flavour := b.servers(work.UID)[0].Flavor
		if got := fmt.Sprint(flavour["vcpus"], flavour["extra_specs"]); !seen.Ready || got != want {
			t.Errorf("got %s, want %s: %+v", got, want, seen)
		}
		await(t, "it is gone", func() bool {
			seen, err := b.driver.Stop(t.Context(), work)
			return err == nil && !seen.Present
		})
	}
}
