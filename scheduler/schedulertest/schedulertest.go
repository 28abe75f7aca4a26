// Package schedulertest gives a service's test a federation of its own, on a
// real database and a fake clock. It is for tests only.
package schedulertest

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/models/store/storetest"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
)

// Federation has two sites, a licence, an instrument, two communities and a person in each role.
//
//go:embed federation.yaml
var Federation string

// World is one process's view of a federation.
type World struct {
	Store *store.Store
	// Clock starts on Monday 2027-03-01 at 08:00 UTC.
	Clock    *clockwork.FakeClock
	Calendar *calendar.Calendar
	// Disks is where the files of images are kept.
	Disks disks.Folder
	// Open opens the same database anew, as another process would.
	Open func() *store.Store

	t testing.TB
}

// New applies a federation file, if one is given, to an empty database.
func New(t testing.TB, federationYAML string) *World {
	t.Helper()
	w := &World{t: t, Open: storetest.New(t), Clock: clockwork.NewFakeClockAt(time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC))}
	w.Store, w.Disks = w.Open(), disks.Folder{Path: t.TempDir(), Limit: 4 * models.GiB}
	w.Calendar = calendar.New(w.Store, w.Clock)
	if federationYAML != "" {
		w.Apply(federationYAML)
	}
	return w
}

// Apply applies another federation file.
func (w *World) Apply(federationYAML string) models.InventoryReport {
	w.t.Helper()
	return w.apply(federationYAML, federation.ApplyOptions{})
}

// Overwrite applies a file whose values win over what has been changed since.
func (w *World) Overwrite(federationYAML string) models.InventoryReport {
	w.t.Helper()
	return w.apply(federationYAML, federation.ApplyOptions{Overwrite: true})
}

func (w *World) apply(federationYAML string, options federation.ApplyOptions) models.InventoryReport {
	w.t.Helper()
	report, err := w.Federation().ApplyWith(w.t.Context(), models.System(), "federation.yaml", strings.NewReader(federationYAML), options)
	if err != nil {
		w.t.Fatal(err)
	}
	return report
}

// AddImage applies a file with one image, whose entry may have more keys, such as "community: physics". It gives the latest version.
func (w *World) AddImage(name string, content []byte, keys ...string) models.ImageVersion {
	w.t.Helper()
	path := filepath.Join(w.t.TempDir(), name+".img")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		w.t.Fatal(err)
	}
	w.Apply(fmt.Sprintf("images: [{name: %s, source: %q, %s}]", name, path, strings.Join(keys, ", ")))
	snapshot, err := w.Calendar.Snapshot(w.t.Context())
	if err != nil {
		w.t.Fatal(err)
	}
	return *snapshot.Inventory.ImageNamed(name).VersionFor(0)
}

// Actor is the person with that address. One whom the file does not name has no role.
func (w *World) Actor(email string) models.Actor {
	w.t.Helper()
	var actor models.Actor
	err := w.Store.Transaction(w.t.Context(), func(tx *store.Store) error {
		person, err := tx.PersonByEmail(w.t.Context(), email)
		if err == nil {
			actor, err = tx.Actor(w.t.Context(), person.ID)
		}
		return err
	})
	if err != nil {
		w.t.Fatal(err)
	}
	return actor
}

// TryApply applies a file named f.yaml, which may be wrong.
func (w *World) TryApply(federationYAML string) (models.InventoryReport, error) {
	return w.Federation().Apply(w.t.Context(), models.System(), "f.yaml", strings.NewReader(federationYAML))
}

// WantChanges fails the test unless a report has just these changes.
func WantChanges(t testing.TB, report models.InventoryReport, want ...string) {
	t.Helper()
	if !slices.Equal(report.Changes, want) {
		t.Errorf("changes:\n%s\nwant:\n%s", strings.Join(report.Changes, "\n"), strings.Join(want, "\n"))
	}
}
