package federation_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func exported(t *testing.T, w *schedulertest.World) string {
	return string(must.Get(w.Federation().Export(t.Context(), models.System())))
}

func applyIn(t *testing.T, w *schedulertest.World, folder, text string) models.InventoryReport {
	t.Helper()
	report, err := w.Federation().Apply(t.Context(), models.System(), filepath.Join(folder, "federation.yaml"), strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return report
}

func TestAnExportHasEveryKeyAndGivesTheSameInstallation(t *testing.T) {
	first, second, folder := schedulertest.New(t, "unit: CHF"), schedulertest.New(t, "unit: CHF"), t.TempDir()
	must.OK(t, os.WriteFile(folder+"/tiny.qcow2", diskstest.QCOW2("tiny"), 0o600))
	original := string(must.Get(os.ReadFile("testdata/every_key.yaml")))
	applyIn(t, first, folder, original)
	file := exported(t, first)
	for _, key := range federation.AllKeys() {
		if !regexp.MustCompile(`(?m)^[ -]*` + key + `:`).MatchString(file) {
			t.Errorf("the export has no %s: add it to every_key.yaml, and to the export", key)
		}
	}
	schedulertest.WantChanges(t, applyIn(t, first, "/nowhere", file))

	must.OK(t, os.Symlink(first.Disks.Path, folder+"/images"))
	applyIn(t, second, folder, file)
	if again := exported(t, second); again != file {
		t.Errorf("the first exports\n%s\nand the second\n%s", file, again)
	}
	// Whatever the export had lost, the original would now change.
	schedulertest.WantChanges(t, applyIn(t, second, folder, original))
}

func TestAnExportLeavesItToAPageToRemoveWhomAPageInvited(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	people := access.New(w.Store, w.Clock)
	guest := must.Get(people.Invite(t.Context(), models.System(), "physics", "guest@example.org", models.RoleMember))
	file := exported(t, w)
	schedulertest.WantChanges(t, w.Apply(file))
	must.OK(t, people.RemoveMember(t.Context(), models.System(), "physics", guest.ID))
	if report := w.Apply(file); report.Changes != nil || !slices.Equal(report.Kept, []string{"member guest@example.org of physics: removed"}) {
		t.Errorf("%+v", report)
	}
	schedulertest.WantChanges(t, w.Overwrite(file), "Added 1 member of physics: guest@example.org")
}

func TestDriftListsWhatPagesHaveAdded(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	must.Get(access.New(w.Store, w.Clock).Invite(t.Context(), models.System(), "physics", "guest@example.org", models.RoleAdmin))
	must.Get(sites.New(w.Store, w.Calendar).AddHosts(t.Context(), models.System(), "south", sites.HostsSpec{Names: []string{"x[1-2]"}, Cores: "4", Memory: "8GiB"}))
	report := must.Get(w.Federation().ApplyWith(t.Context(), models.System(), "f.yaml", strings.NewReader(schedulertest.Federation), federation.ApplyOptions{DryRun: true, Overwrite: true}))
	if want := []string{"host x[1-2] at south", "admin guest@example.org of physics"}; !slices.Equal(report.Unfiled, want) {
		t.Errorf("got %q, want %q", report.Unfiled, want)
	}
}
