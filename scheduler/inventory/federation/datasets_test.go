package federation_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestADatasetNeedsOnlyASizeAndAReplica(t *testing.T) {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	const file = "datasets: [{name: run-3, size: 500GiB, replicas: [{site: south, path: /data/run-3}]}]"
	w.Apply(file)
	if again := w.Apply(file); again.Changes != nil {
		t.Errorf("applying it again changed %q", again.Changes)
	}
	w.Apply("datasets: [{name: run-3, size: 500GiB, replicas: [{site: north, path: /eos/run-3/}]}]")
	snapshot, err := w.Calendar.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if d := snapshot.Inventory.DatasetNamed("run-3"); !d.OpenTo("biology") || len(d.Replicas) != 2 || d.ReplicaAt("north").Path != "/eos/run-3" {
		t.Errorf("it is %+v", d)
	}
}

func TestWhatIsWrongWithDataInAFileIsNamed(t *testing.T) {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	const replica, copying = "replicas: [{site: south, path: /a}]", `transfer: [cp, "{source}", "{target}"]`
	for file, want := range map[string]string{
		"datasets: [{name: a, " + replica + "}]":                                                     "datasets[0].size: this is needed",
		"datasets: [{name: a, size: 0B, " + replica + "}]":                                           "a size above zero",
		"datasets: [{name: a, size: 1GB}]":                                                           "datasets[0].replicas: this is needed",
		"datasets: [{name: a, size: 1GB, owner: nobody, " + replica + "}]":                           `owner: there is no community "nobody"`,
		"datasets: [{name: a, size: 1GB, forbidden_sites: moon, " + replica + "}]":                   `forbidden_sites: there is no site "moon"`,
		"datasets: [{name: a, size: 1GB, replicas: [{site: south, path: data/a}]}]":                  `replicas[0].path: "data/a" cannot be used: write its whole path`,
		"datasets: [{name: a, size: 1GB, replicas: [{site: south, path: /a/..}]}]":                   "write its whole path",
		"datasets: [{name: a, size: 1GB, replicas: [&r {site: south, path: /a}, *r]}]":               "is described twice",
		"sites: [{name: south, data: {space: 1TB}}]":                                                 "data.transfer: this is needed",
		"sites: [{name: south, data: {space: 1TB, " + copying + "}}]":                                "data.folder: this is needed",
		`sites: [{name: south, data: {folder: /s, space: 1TB, transfer: [cp, "{source}"]}}]`:         `"{target}" for the folder`,
		`sites: [{name: south, data: {folder: /s, space: 1TB, transfer: [cp, "{source}", "{to}"]}}]`: "Berth does not fill in {to}",
	} {
		_, err := w.Federation().Apply(t.Context(), models.System(), "file", strings.NewReader(file))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}
