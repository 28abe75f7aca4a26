package edit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// The pages hide what a role may not do, so their tests alone would not show that the service refuses it.
func TestASiteOperatorChangesNothingBeyondTheirSite(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	w.Apply("pools: [{name: laser, kind: instrument, site: north, size: 1}]")
	ctx := t.Context()
	hosts := func(names string) sites.HostsSpec {
		return sites.HostsSpec{Names: []string{names}, Cores: "1", Memory: "1GiB"}
	}
	pool := func(name, site string) pools.Spec {
		return pools.Spec{Name: name, Site: site, Kind: "link", Size: "1"}
	}
	for _, c := range []struct {
		actor models.Actor
		want  error
	}{{models.Actor{}, models.ErrUnauthenticated}, {w.Actor("lead@example.org"), models.ErrForbidden}, {w.Actor("north-operator@example.org"), models.ErrForbidden}} {
		for what, err := range map[string]error{
			"add a site":               must.ErrorOf(w.Sites().Add(ctx, c.actor, sites.Spec{Name: "east"})),
			"edit south":               must.ErrorOf(w.Sites().Edit(ctx, c.actor, sites.Spec{Name: "south"})),
			"add hosts to south":       must.ErrorOf(w.Sites().AddHosts(ctx, c.actor, "south", hosts("x"))),
			"edit hosts at south":      must.ErrorOf(w.Sites().EditHosts(ctx, c.actor, "south", hosts("s01"))),
			"remove hosts from south":  must.ErrorOf(w.Sites().RemoveHosts(ctx, c.actor, "south", "s01")),
			"add a pool for all":       must.ErrorOf(w.Pools().Add(ctx, c.actor, pool("new", ""))),
			"add a pool at south":      must.ErrorOf(w.Pools().Add(ctx, c.actor, pool("new", "south"))),
			"take a pool to north":     must.ErrorOf(w.Pools().Edit(ctx, c.actor, pool("wind-tunnel", "north"))),
			"give a pool to south":     must.ErrorOf(w.Pools().Edit(ctx, c.actor, pool("laser", "south"))),
			"remove a pool for all":    must.ErrorOf(w.Pools().Remove(ctx, c.actor, "solver")),
			"list contracts":           must.ErrorOf(w.Communities().List(ctx, c.actor)),
			"add a community":          must.ErrorOf(w.Communities().Add(ctx, c.actor, communities.Spec{Name: "optics"})),
			"edit a community":         must.ErrorOf(w.Communities().Edit(ctx, c.actor, communities.Spec{Name: "physics"})),
			"add a contract":           must.ErrorOf(w.Contracts().Add(ctx, c.actor, "physics", contracts.Spec{Name: "new"})),
			"lift a contract's budget": must.ErrorOf(w.Contracts().Edit(ctx, c.actor, "physics", contracts.Spec{Name: "physics-silver"})),
		} {
			if !errors.Is(err, c.want) {
				t.Errorf("%q tried to %s: got %v, want %v", c.actor.Label(), what, err, c.want)
			}
		}
	}
}

func TestAnotherProcessSeesEachChange(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	ctx := t.Context()
	other := calendar.New(w.Open(), w.Clock)
	seen := func() *models.Inventory { return must.Get(other.Snapshot(ctx)).Inventory }
	south := seen().SiteNamed("south").ID

	must.Get(w.Sites().RemoveHosts(ctx, models.System(), "south", "s[01-03]"))
	if n := seen().HostsAt(south).Len(); n != 1 {
		t.Errorf("%d hosts are left, want 1", n)
	}
	must.Get(w.Pools().Remove(ctx, models.System(), "solver"))
	if seen().PoolNamed("solver") != nil {
		t.Error("the pool is still there")
	}
	schedulertest.WantChanges(t, w.Overwrite(schedulertest.Federation), "Added 3 hosts at south: s[01-03] (16 cores, 64GiB)", "Added pool solver (licence, size 10)")
	if hosts := seen().HostsAt(south); hosts.Len() != 4 || len(hosts) != 1 {
		t.Errorf("the hosts should be back under their own IDs: %v", hosts)
	}
}

func TestASiteKeepsItsDriverWhileSomethingRunsThere(t *testing.T) {
	const local = "sites: [{name: bench, driver: local, local: {user: apps}, hosts: [{names: b1, cores: 1, memory: 1GiB}]}]"
	w := schedulertest.New(t, schedulertest.Federation)
	w.Apply(local)
	request := models.Request{Start: w.Calendar.Now(), Duration: models.Hour, Parts: []models.Part{{Site: "bench", Hosts: 1}}}
	b := must.Get(booking.New(w.Store, w.Calendar).Book(t.Context(), w.Actor("member@example.org"), request, ""))
	err := w.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		return record.Move(t.Context(), tx, models.System(), b, lifecycle.Move{To: models.Starting})
	})
	if err != nil {
		t.Fatal(err)
	}
	schedulertest.WantChanges(t, w.Apply(local))
	for _, text := range []string{"sites: [{name: bench}]", strings.Replace(local, "apps", "other", 1)} {
		if _, err := w.TryApply(text); err == nil || !strings.Contains(err.Error(), "booking 1 is under way at bench") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
