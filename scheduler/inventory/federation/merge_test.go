package federation_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const mergedFile = `
operators: [operator@example.org]
sites:
  - name: north
    description: Cold
    data: {roots: [/data]}
    hosts: [{names: "n[01-08]", cores: 32, memory: 128GiB}]
  - name: south
    driver: slurm
    data: {roots: [/data]}
    logins: {lead@example.org: lead01, member@example.org: member01}
pools:
  - {name: solver, kind: licence, size: 10}
  - {name: scope, kind: instrument, size: 1}
templates:
  - {name: trial, months: 3}
images:
  - {name: tiny, source: %q, description: Small}
datasets:
  - {name: survey, size: 1GB, replicas: [{site: north, path: /data/survey}, {site: south, path: /data/survey}]}
  - {name: scans, size: 2GB, replicas: [{site: north, path: /data/scans}]}
communities:
  - name: physics
    contact: Ask
    admins: [lead@example.org]
    members: [member@example.org]
    contracts:
      - {name: main, tier: silver, budget: 1000, default: true, frozen_images: [tiny@1]}
      - {name: spare}
`

// merging is an installation that was made from mergedFile.
type merging struct {
	*schedulertest.World
	t         *testing.T
	contracts *contracts.Service
	operator  models.Actor
	file      string
}

func newMerging(t *testing.T) *merging {
	m := &merging{t: t, file: fmt.Sprintf(mergedFile, fileWith(t, diskstest.Raw("a", 1024)))}
	m.World = schedulertest.New(t, m.file)
	m.operator = m.Actor("operator@example.org")
	m.contracts = contracts.New(m.Store, m.Calendar)
	return m
}

// forget leaves the database as the first release would have: with its log, and no record of the file.
func (m *merging) forget() {
	must.Get(0, m.Store.Transaction(m.t.Context(), func(tx *store.Store) error { return tx.ReplaceAppliedEntries(m.t.Context(), nil) }))
}

func (m *merging) apply(options federation.ApplyOptions, replacements ...string) (models.InventoryReport, error) {
	m.t.Helper()
	for i := 0; i < len(replacements); i += 2 {
		if !strings.Contains(m.file, replacements[i]) {
			m.t.Fatalf("the file has no %q", replacements[i])
		}
	}
	text := strings.NewReplacer(replacements...).Replace(m.file)
	return m.Federation().ApplyWith(m.t.Context(), models.System(), "f.yaml", strings.NewReader(text), options)
}

func (m *merging) inventory() *models.Inventory {
	return must.Get(m.Calendar.Snapshot(m.t.Context())).Inventory
}

func (m *merging) amend(tier, budget string) {
	terms := contracts.TermsSpec{Tier: tier, Budget: budget}
	must.Get(0, m.contracts.Propose(m.t.Context(), m.Actor("lead@example.org"), "main", 1, contracts.Proposal{Spec: contracts.Spec{Name: "main", TermsSpec: terms}}))
	must.Get(m.contracts.Accept(m.t.Context(), m.operator, "main", 2, ""))
}

func (m *merging) shrinkSolver() {
	must.Get(m.Pools().Edit(m.t.Context(), m.operator, pools.Spec{Name: "solver", Kind: "licence", Size: "4"}))
}

// pageChange is one that the file could undo. rival is an edit of the file that conflicts with it.
type pageChange struct {
	make  func(m *merging) error
	rival [2]string
}

var pageChanges = map[string]pageChange{
	"an agreed amendment": {func(m *merging) error { m.amend("gold", "50000"); return nil }, [2]string{"budget: 1000", "budget: 2000"}},
	"a resized pool":      {func(m *merging) error { m.shrinkSolver(); return nil }, [2]string{"size: 10}", "size: 12}"}},
	"a removed pool":      {func(m *merging) error { return must.ErrorOf(m.Pools().Remove(m.t.Context(), m.operator, "scope")) }, [2]string{}},
	"a removed host": {func(m *merging) error {
		return must.ErrorOf(m.Sites().RemoveHosts(m.t.Context(), m.operator, "north", "n08"))
	}, [2]string{}},
	"other hardware": {func(m *merging) error {
		return must.ErrorOf(m.Sites().EditHosts(m.t.Context(), m.operator, "north", sites.HostsSpec{Names: []string{"n[01-02]"}, Cores: "32", Memory: "256GiB"}))
	}, [2]string{"128GiB", "192GiB"}},
	"a site's description": {func(m *merging) error {
		return must.ErrorOf(m.Sites().Edit(m.t.Context(), m.operator, sites.Spec{Name: "north", Description: "Warm"}))
	}, [2]string{"Cold", "Colder"}},
	"a community's contact": {func(m *merging) error {
		return must.ErrorOf(m.Communities().Edit(m.t.Context(), m.operator, communities.Spec{Name: "physics", Contact: "Write"}))
	}, [2]string{"Ask", "Ring"}},
	"a restricted dataset": {func(m *merging) error {
		return must.ErrorOf(m.Datasets().Edit(m.t.Context(), m.operator, datasets.Spec{Name: "survey", Size: "1GB", Owner: "physics", Public: "false"}))
	}, [2]string{}},
	"a removed dataset": {func(m *merging) error {
		return must.ErrorOf(m.Datasets().Remove(m.t.Context(), m.operator, "scans"))
	}, [2]string{}},
	"a removed replica": {func(m *merging) error {
		return must.ErrorOf(m.Datasets().RemoveReplica(m.t.Context(), m.operator, "survey", "south"))
	}, [2]string{}},
	"a moved replica": {func(m *merging) error {
		return must.ErrorOf(m.Datasets().PutReplica(m.t.Context(), m.operator, "scans", datasets.ReplicaSpec{Site: "north", Path: "/data/new"}))
	}, [2]string{"/data/scans", "/data/other"}},
	"a template's months": {func(m *merging) error {
		return must.ErrorOf(m.Contracts().EditTemplate(m.t.Context(), m.operator, contracts.TemplateSpec{Name: "trial", Months: "6"}))
	}, [2]string{"months: 3", "months: 4"}},
	"a removed template": {func(m *merging) error {
		return must.ErrorOf(m.Contracts().RemoveTemplate(m.t.Context(), m.operator, "trial"))
	}, [2]string{}},
	"an image's description": {func(m *merging) error {
		return must.ErrorOf(m.Images().Edit(m.t.Context(), m.operator, images.Spec{Name: "tiny", Description: "Tiny"}))
	}, [2]string{"Small", "Little"}},
	"a thawed and deleted version": {func(m *merging) error {
		must.Get(m.Images().LockVersion(m.t.Context(), m.operator, "main", "tiny", true))
		return must.ErrorOf(m.Images().DeleteVersion(m.t.Context(), m.operator, "tiny@1"))
	}, [2]string{}},
	"another default": {
		func(m *merging) error { return m.contracts.ChooseDefault(m.t.Context(), m.operator, "spare") },
		[2]string{"default: true, frozen_images: [tiny@1]}", "frozen_images: [tiny@1]}\n      - {name: third, default: true}"},
	},
	"another login": {func(m *merging) error {
		return must.ErrorOf(m.Sites().SetLogin(m.t.Context(), m.operator, "south", "lead@example.org", "lead02"))
	}, [2]string{"lead01", "lead03"}},
	"a removed login": {func(m *merging) error {
		return must.ErrorOf(m.Sites().RemoveLogin(m.t.Context(), m.operator, "south", m.Actor("member@example.org").ID))
	}, [2]string{}},
}

func eachPageChange(t *testing.T, changes map[string]pageChange, test func(*testing.T, *merging, pageChange)) {
	for name, change := range changes {
		for _, release := range []string{"recorded", "first release"} {
			t.Run(name+", "+release, func(t *testing.T) {
				t.Parallel()
				m := newMerging(t)
				must.Get(0, change.make(m))
				if release != "recorded" {
					m.forget()
				}
				test(t, m, change)
			})
		}
	}
}

var (
	plainly     = federation.ApplyOptions{}
	overwriting = federation.ApplyOptions{Overwrite: true}
	// A version that was deleted comes back under another number.
	anyVersion = []string{"tiny@1", "tiny"}
	oneMore    = []string{"members: [member@example.org]", "members: [member@example.org, new@example.org]"}
)

func TestAddingAMemberUndoesNoChangeOfAPage(t *testing.T) {
	eachPageChange(t, pageChanges, func(t *testing.T, m *merging, _ pageChange) {
		report := must.Get(m.apply(plainly, oneMore...))
		schedulertest.WantChanges(t, report, "Added 1 member of physics: new@example.org")
		if len(report.Kept) == 0 {
			t.Error("the report does not say what differs from the file")
		}
		schedulertest.WantChanges(t, must.Get(m.apply(plainly, oneMore...)))

		drift := must.Get(m.apply(federation.ApplyOptions{DryRun: true, Overwrite: true}, append(anyVersion, oneMore...)...))
		if len(drift.Changes) == 0 {
			t.Fatal("the page's change is gone")
		}
		schedulertest.WantChanges(t, must.Get(m.apply(overwriting, append(anyVersion, oneMore...)...)), drift.Changes...)
		if report := must.Get(m.apply(plainly, append(anyVersion, oneMore...)...)); len(report.Changes)+len(report.Kept) > 0 {
			t.Errorf("once overwritten, there is still %+v", report)
		}
	})
}

func TestAValueThatBothChangedStopsEverythingUntilOverwritten(t *testing.T) {
	contested := maps.Clone(pageChanges)
	maps.DeleteFunc(contested, func(_ string, change pageChange) bool { return change.rival[0] == "" })
	eachPageChange(t, contested, func(t *testing.T, m *merging, change pageChange) {
		edits := append(change.rival[:], oneMore...)
		if _, err := m.apply(plainly, edits...); !errors.Is(err, federation.ErrBothChanged) {
			t.Fatalf("got %v", err)
		}
		dry := must.Get(m.apply(federation.ApplyOptions{DryRun: true, Overwrite: true}, edits...))
		if len(m.Actor("new@example.org").Grants) > 0 {
			t.Error("a refused file, or a dry run, added the member")
		}
		schedulertest.WantChanges(t, must.Get(m.apply(overwriting, edits...)), dry.Changes...)
		if report := must.Get(m.apply(plainly, edits...)); len(report.Changes)+len(report.Kept) > 0 || len(dry.Changes) < 2 {
			t.Errorf("after %q, there is still %+v", dry.Changes, report)
		}
	})
}

func TestAllConflictsAreListedWithTheirLines(t *testing.T) {
	m := newMerging(t)
	m.amend("gold", "50000")
	m.shrinkSolver()
	must.Get(m.Sites().RemoveHosts(t.Context(), m.operator, "north", "n[07-08]"))
	_, err := m.apply(plainly, "size: 10}", "size: 12}", "budget: 1000", "budget: 2000", "128GiB", "256GiB")
	want := `f.yaml:7: sites[0].hosts[0]: the file changes host n[07-08] at north, which was removed on a page
f.yaml:13: pools[0].size: pool solver had "10"; the file changes that to "12", and a page has changed it to "4"
f.yaml:28: communities[0].contracts[0].budget: contract main had "1000"; the file changes that to "2000", and a page has changed it to "50000"
the file conflicts with changes made on pages`
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestChangesToOtherValuesOfOneThingAreJoined(t *testing.T) {
	m := newMerging(t)
	m.amend("gold", "50000")
	m.shrinkSolver()
	must.Get(m.apply(plainly, "size: 10}", "size: 10, description: Seats}", "budget: 1000", "budget: 1000.00, prices: {pool_hour: {solver: 2}}", "128GiB", "131072MiB"))
	contract, pool := must.Get(m.Store.ContractNamed(t.Context(), "main")), m.inventory().PoolNamed("solver")
	if contract.Tier != models.Gold || contract.Budget.String() != "50000" || contract.Prices.PoolHour["solver"].String() != "2" || pool.Size != 4 || pool.Description != "Seats" {
		t.Errorf("got %+v and %+v", contract.Terms, pool)
	}
	// Both have made the same change.
	schedulertest.WantChanges(t, must.Get(m.apply(plainly, "size: 10}", "size: 4}", "budget: 1000", "budget: 50000, prices: {pool_hour: {solver: 2}}")),
		`Changed pool solver: description from "Seats" to ""`)
}

func TestValuesThatAreWrongTogetherConflict(t *testing.T) {
	m := newMerging(t)
	must.Get(m.Contracts().Edit(t.Context(), m.operator, "physics", contracts.Spec{Name: "spare", End: "2027-06-30"}))
	if _, err := m.apply(plainly, "{name: spare}", "{name: spare, start: 2027-09-01}"); !errors.Is(err, federation.ErrBothChanged) || !strings.Contains(err.Error(), "put the end after the start") {
		t.Errorf("got %v", err)
	}
}

func TestAnUntouchedFirstReleaseTakesTheFileAndItsEdits(t *testing.T) {
	m := newMerging(t)
	m.forget()
	if report := must.Get(m.apply(plainly)); len(report.Changes)+len(report.Kept) > 0 || len(must.Get(m.Store.AppliedEntries(t.Context()))) == 0 {
		t.Errorf("got %+v, or no record", report)
	}
	m.forget()
	report := must.Get(m.apply(plainly, "size: 10}", "size: 12}", "budget: 1000", "budget: 2000", "128GiB", "256GiB", "lead01", "lead03", "/data/scans", "/data/other"))
	if len(report.Changes) != 5 || len(report.Kept) > 0 {
		t.Errorf("got %+v", report)
	}
}

func TestPartialFilesInTurnKeepWhatPagesChanged(t *testing.T) {
	m := newMerging(t)
	const other = `sites: [{name: north, description: Cold, data: {roots: [/data]}, hosts: [{names: "g[1-40]", cores: 8, memory: 8GiB}]}]`
	m.Apply(other)
	m.shrinkSolver()
	must.Get(m.Sites().RemoveHosts(t.Context(), m.operator, "north", "n08,g1"))
	for range 2 {
		schedulertest.WantChanges(t, m.Apply(other))
		schedulertest.WantChanges(t, must.Get(m.apply(plainly)))
	}
}

func TestWhatTheFileDroppedAndGivesAgainComesBack(t *testing.T) {
	m := newMerging(t)
	must.Get(m.Sites().RemoveHosts(t.Context(), m.operator, "north", "n08"))
	schedulertest.WantChanges(t, must.Get(m.apply(plainly, "n[01-08]", "n[01-07]", ", member@example.org: member01", "")), "Took the login member01 at south from member@example.org")
	schedulertest.WantChanges(t, must.Get(m.apply(plainly)), "Added 1 host at north: n08 (32 cores, 128GiB)", "Gave member@example.org the login member01 at south")
}

func TestADryRunKeepsNoImage(t *testing.T) {
	w := schedulertest.New(t, "")
	file := fmt.Sprintf("images: [{name: tiny, source: %q}]", fileWith(t, diskstest.Raw("a", 1024)))
	report := must.Get(w.Federation().ApplyWith(t.Context(), models.System(), "f.yaml", strings.NewReader(file), federation.ApplyOptions{DryRun: true}))
	if len(report.Changes) != 1 || imageNamed(t, w, "tiny") != nil || len(must.Get(os.ReadDir(w.Disks.Path))) > 0 {
		t.Errorf("it reported %q, and left %v", report.Changes, must.Get(os.ReadDir(w.Disks.Path)))
	}
}

func TestStoredHoursKeepTheirMeaningUntilOverwritten(t *testing.T) {
	const file = `pools: [{name: scope, kind: instrument, size: 1, time_zone: UTC, hours: "Mon,Wed,Fri 09:00-17:00"}]`
	m := newMerging(t)
	m.file = file
	must.Get(m.apply(plainly))
	monday := models.TimeOf(m.Clock.Now())
	opens := func() models.Time { return m.inventory().PoolNamed("scope").Rules.Hours.Next(monday, models.Hour) }
	if opens() != monday.Add(models.Hour) {
		t.Fatalf("on Monday it opens at %s", opens())
	}
	pool := *m.inventory().PoolNamed("scope")
	pool.Rules.Hours.Open = [][2]int{{0, 1440}, {2880, 4320}, {6300, 6780}}
	must.Get(0, m.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		tx.InventoryChanged()
		return tx.SavePool(t.Context(), &pool)
	}))
	m.forget()
	schedulertest.WantChanges(t, must.Get(m.apply(plainly)))
	schedulertest.WantChanges(t, must.Get(m.Pools().Edit(t.Context(), m.operator, pools.SpecOf(m.inventory(), &pool))))
	m.file = strings.Replace(file, "size: 1", "size: 2", 1)
	must.Get(m.apply(plainly))
	schedulertest.WantChanges(t, must.Get(m.apply(plainly)))
	if opens() != monday {
		t.Errorf("the stored hours changed: it opens at %s", opens())
	}
	must.Get(m.apply(overwriting))
	if opens() != monday.Add(models.Hour) {
		t.Errorf("overwritten, it opens at %s", opens())
	}
}
