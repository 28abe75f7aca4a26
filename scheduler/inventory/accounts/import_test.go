package accounts_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in\n%s", word, text)
		}
	}
}

func TestAnImportTakesWhatItCanAndSaysWhatItCannot(t *testing.T) {
	long := strings.Repeat("x", 70)
	lines := []string{"science: ann**", "science/phys: Bob ann backup bob slurm x$", "_a+b: ann", "a-b: no", "null: cy", "two words: cy", long + ": cy"}
	found := describe(t, accounting(lines...))
	found.Rules.Partitions = append(found.Rules.Partitions, models.Partition{Name: "admin", RootOnly: true})
	for _, name := range []string{"n2", "g1", "N1", "head", "empty"} {
		host := found.Hosts[0]
		switch host.Name = name; name {
		case "g1":
			host.GPUs, host.GPUModel, host.Labels = 4, "a100", []string{"ib", "true"}
		case "head":
			host.Node.Partitions = []string{"admin"}
		case "empty":
			host.Cores = 0
		}
		found.Hosts = append(found.Hosts, host)
	}
	file, notes := imported(t, found)
	wantWords(t, file, "n[1-2]", "# Left out")
	wantWords(t, notes, "as that login: berth.", "cannot be members: backup, root, slurm.", "address of its own: bob.", ": x$.", ": two words.",
		"needs members: root, science, service.", "root may submit there: admin.", ": head.", ": N1.", ": empty.", "The account _a+b is the community a-b-2.")

	w := &world{t, schedulertest.New(t, file), new(loginNode), file}
	communities := []string{"a-b-2: ann", "a-b: no", "null: cy", "phys: ann* bob", long[:63] + ": cy"}
	w.want(communities...)
	at, inv := w.site("north"), must.Get(w.Calendar.Snapshot(t.Context())).Inventory
	g1 := inv.Host(inv.AllHostIDs(at.ID)["g1"])
	if at.TimeZone != "Europe/Berlin" || at.Settings.Slurm.Jobs.Accounts["a-b-2-north"] != "_a+b" || g1.GPUs != 4 || !slices.Equal(g1.Labels, []string{"ib", "true"}) {
		t.Errorf("%+v with %+v", at, g1)
	}
	w.follow(lines...)
	w.want(communities...)
}

func TestAnImportWithoutAccountingGoesByThePartitions(t *testing.T) {
	found := describe(t, nil)
	found.TimeZone, found.CannotReserve, found.AccountingProblem = "CET-1", true, errors.New("sacctmgr: refused\nsites: []")
	options := federation.ImportOptions{Site: "south", Operators: []string{"ann@example.org"}}
	options.Slurm = models.SlurmSettings{Email: "{login}@example.org", CommandPrefix: []string{"ssh", "-o", "A=b,c", "~", ""}}
	file, notes, err := federation.Import(found, options)
	must.OK(t, err)
	wantWords(t, strings.Join(notes, "\n"), "could not be read: sacctmgr: refused", "goes by the partitions", "Correct time_zone", "may not make reservations")

	w := &world{T: t, World: schedulertest.New(t, string(file))}
	w.want("south: ann*")
	if at := w.site("south"); !at.Claims() || !slices.Equal(at.Settings.Slurm.CommandPrefix, options.Slurm.CommandPrefix) || !w.Actor("ann@example.org").IsOperator() {
		t.Errorf("%+v", at)
	}
}

func TestAnImportsOptionsAreChecked(t *testing.T) {
	options := federation.ImportOptions{Site: "a b", Operators: []string{"ann"}, Slurm: models.SlurmSettings{Email: "all@example.org", Conf: "slurm.conf"}}
	wantWords(t, options.Check().Error(), "--site", "--operator", "--email", "{login}", "--conf")
}
