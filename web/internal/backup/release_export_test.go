package backup_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
)

func TestTheFirstReleasesExportAppliesWithNoChange(t *testing.T) {
	path := databaseIn(t, "testdata/v1.zip")
	// It was made from the demo, whose local site needs no account.
	must.Get(openRaw(t, path).ExecContext(t.Context(), "UPDATE calendar SET demo = TRUE"))
	st := must.Get(store.OpenSQLite(t.Context(), path))
	defer func() { _ = st.Close() }()
	// The images' files are not kept with it.
	folder := t.TempDir()
	for _, image := range must.Get(st.Inventory(t.Context())).Images {
		latest := image.VersionFor(0)
		must.OK(t, os.WriteFile(filepath.Join(folder, latest.Digest), make([]byte, latest.Size), 0o600))
	}
	service := federation.New(st, calendar.New(st, clockwork.NewRealClock()), disks.Folder{Path: folder})
	file := must.Get(service.Export(t.Context(), models.System()))
	if report, err := service.Apply(t.Context(), models.System(), "export", bytes.NewReader(file)); err != nil || !reflect.ValueOf(report).IsZero() {
		t.Errorf("%+v, %v:\n%s", report, err, file)
	}
}
