package federation_test

import (
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const everyKey = `
operators: [operator@example.org]
operator_groups: [/portal/staff]
sites:
  - name: bench
    description: Under the stairs
    driver: local
    local: {user: berth-apps, worker: one}
    time_zone: Asia/Tokyo
    queue: conservative
    grace: 30s
    boot_time: 1m30s
    operators: [Bench@Example.org]
    operator_groups: [/bench/staff]
    hosts:
      - {names: "b[09-10]", cores: 8, memory: 1.5TiB, gpus: 2, gpu_model: H100, cpu_model: EPYC 9654, labels: [ssd, ib]}
pools:
  - {name: scope, description: A microscope, kind: instrument, site: bench, size: 2}
applications:
  - {name: nap, description: Sleeps, command: [sleep, 060, ""]}
communities:
  - name: optics
    description: Light
    contact: Write to optics@example.org
    admins: [head@example.org]
    admin_groups: [/optics/admins]
    members: [head@example.org, student@example.org]
    member_groups: ["urn:geant:example.org:group:optics"]
    contracts:
      - name: optics-gold
        tier: gold
        default: true
        start: 2027-01-01T09:00:00+01:00
        end: 2027-12-31
        budget: 12.5
        prices: {core_hour: 0.1, gpu_hour: 3, pool_hour: {scope: 40}}
`

func TestEveryKeyIsStored(t *testing.T) {
	w := schedulertest.New(t, everyKey)
	inv := must.Get(w.Calendar.Snapshot(t.Context())).Inventory
	site := inv.SiteNamed("bench")
	if want := (models.Site{
		ID: site.ID, Name: "bench", Description: "Under the stairs", Driver: models.DriverLocal, TimeZone: "Asia/Tokyo", BootTime: 90,
		Mark: site.Mark, Folder: "bench", Settings: models.SiteSettings{
			Policy: models.Conservative, Grace: 30,
			DriverSettings: models.DriverSettings{Local: models.LocalSettings{User: "berth-apps", Worker: "one"}},
			Images:         models.ImageSettings{Bandwidth: 1000, AtOnce: 4, Cache: 100 * models.GiB, Disk: 200 * models.GiB, Ahead: models.Hour, Forecast: true},
		},
	}); !reflect.DeepEqual(*site, want) || site.Mark == "" {
		t.Errorf("site: %+v", site)
	}
	class := inv.Classes[0]
	if class.Name != "8c-1536GiB-2xH100" || class.CPUModel != "EPYC 9654" || !slices.Equal(class.Labels, []string{"ib", "ssd"}) ||
		!slices.Equal(inv.HostNames(class.Hosts), []string{"b09", "b10"}) {
		t.Errorf("class: %+v", class)
	}
	if pool := inv.Pools[0]; !reflect.DeepEqual(pool, models.Pool{ID: pool.ID, Name: "scope", Description: "A microscope", Kind: models.PoolInstrument, SiteID: site.ID, Size: 2}) {
		t.Errorf("pool: %+v", pool)
	}
	if changed := must.Get(w.Store.PutApplication(t.Context(), models.Application{Name: "nap", Description: "Sleeps", Recipe: models.Recipe{Needs: []string{"sleep"}, Worker: models.ApplicationRole{Run: "exec sleep 060 ''"}}})); changed {
		t.Error("the application is not stored as it was typed")
	}
	community := must.Get(w.Store.CommunityNamed(t.Context(), "optics"))
	if community.Description != "Light" || community.Contact != "Write to optics@example.org" {
		t.Errorf("community: %+v", community)
	}
	c := must.Get(w.Store.ContractNamed(t.Context(), "optics-gold"))
	if c.Tier != models.Gold || !c.Default || c.Budget.String() != "12.5" ||
		c.Period.Start.String() != "2027-01-01T08:00:00Z" || c.Period.End.String() != "2028-01-01T00:00:00Z" ||
		c.Prices.CoreHour.String() != "0.1" || c.Prices.GPUHour.String() != "3" || c.Prices.PoolHour["scope"].String() != "40" {
		t.Errorf("contract: %+v", c)
	}
	bench, student := w.Actor("bench@example.org"), w.Actor("student@example.org")
	if !w.Actor("operator@example.org").IsOperator() || !bench.Operates(site.ID) || bench.IsOperator() ||
		!w.Actor("head@example.org").Administers(community.ID) || !student.BelongsTo(community.ID) || student.Administers(community.ID) {
		t.Error("the roles are not as the file gives them")
	}
}

func TestARepeatLeavesNoTrace(t *testing.T) {
	w := schedulertest.New(t, everyKey)
	version := must.Get(w.Store.Stamp(t.Context()))
	schedulertest.WantChanges(t, w.Apply(everyKey))
	if now := must.Get(w.Store.Stamp(t.Context())); now != version {
		t.Errorf("the calendar went from version %d to %d", version, now)
	}
}

func TestChangesAreReportedAndNothingElseIsDeleted(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	schedulertest.WantChanges(t, w.Apply(`
sites:
  - name: north
    time_zone: Europe/Paris
    operators: [north-operator@example.org]
    hosts: [{names: "n[07-10]", cores: 48, memory: 128GiB}]
pools: [{name: solver, kind: licence, size: 12}]
communities:
  - name: physics
    members: [new@example.org]
    member_groups: [/physics]
    contracts: [{name: physics-gold, tier: gold, default: true}]
`),
		`Changed site north: time zone from "Europe/Berlin" to "Europe/Paris"`,
		"Added 2 hosts at north: n[09-10] (48 cores, 128GiB)",
		"Changed 2 hosts at north: n[07-08] (now 48 cores, 128GiB)",
		"Changed pool solver: size from 10 to 12",
		"Removed 1 admin of physics: lead@example.org",
		"Added 1 member of physics: new@example.org",
		"Removed 1 member of physics: member@example.org",
		"Added 1 member group of physics: /physics",
		"Added contract physics-gold for physics",
		"Made contract physics-gold the default",
	)
	inv := must.Get(w.Calendar.Snapshot(t.Context())).Inventory
	var sizes []int
	for _, class := range inv.Classes {
		sizes = append(sizes, class.Hosts.Len())
	}
	if !slices.Equal(sizes, []int{6, 4, 2, 4}) || len(inv.Pools) != 2 {
		t.Errorf("classes of %v hosts, and %d pools", sizes, len(inv.Pools))
	}
	if len(w.Actor("member@example.org").Grants) != 0 || len(w.Actor("other@example.org").Grants) != 1 || !w.Actor("operator@example.org").IsOperator() {
		t.Error("roles must be replaced for what the file describes, and only for that")
	}
	schedulertest.WantChanges(t, w.Apply("operators:\ncommunities: [{name: physics, members: new@example.org}]"),
		"Removed 1 member group of physics: /physics", "Removed 1 operator of the portal: operator@example.org")
}

func TestHostsGetTheirIDsInTheOrderOfTheFile(t *testing.T) {
	w := schedulertest.New(t, `sites: [{name: big, hosts: [{names: "z[1-9000]", cores: 8, memory: 8GiB}, {names: "a[1-1000]", cores: 16, memory: 8GiB}]}]`)
	inv := must.Get(w.Calendar.Snapshot(t.Context())).Inventory
	if len(inv.Classes[0].Hosts) != 1 || len(inv.Classes[1].Hosts) != 1 {
		t.Fatalf("each class should be one run of IDs: %+v", inv.Classes)
	}
	if names := inv.HostNames(inv.Classes[0].Hosts.Union(inv.Classes[1].Hosts)); len(names) != 10_000 || names[9] != "z10" || names[9000] != "a1" {
		t.Errorf("%d hosts, beginning %v", len(names), names[:10])
	}
}

func TestOnlyOperatorsApply(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	for want, actor := range map[error]models.Actor{models.ErrUnauthenticated: {}, models.ErrForbidden: w.Actor("north-operator@example.org")} {
		if _, err := w.Federation().Apply(t.Context(), actor, "f.yaml", strings.NewReader(everyKey)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", actor.Label(), err, want)
		}
	}
}

func TestTheSharedExampleApplies(t *testing.T) {
	text, err := os.ReadFile("../../../../shared/federation.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("../../shared is not beside this checkout")
	}
	w := schedulertest.New(t, string(must.Get(text, err)))
	if inv := must.Get(w.Store.Inventory(t.Context())); len(inv.Classes) != 3 || len(inv.Pools) != 2 {
		t.Errorf("%d classes and %d pools", len(inv.Classes), len(inv.Pools))
	}
}
