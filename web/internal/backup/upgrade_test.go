package backup_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
)

// openOnce opens an SQLite installation as any command does, and gives what was logged.
func openOnce(t *testing.T, data string) (logged string, err error) {
	var log strings.Builder
	a, err := app.Open(t.Context(), app.Settings{Data: data}, clockwork.NewRealClock(), slog.New(slog.NewTextHandler(&log, nil)))
	if err == nil {
		err = a.Close()
	}
	return log.String(), err
}

func copiesIn(data string) []string {
	return must.Get(filepath.Glob(filepath.Join(data, "berth.db.before-*")))
}

func TestAnOldDatabaseIsCopiedAsideOnce(t *testing.T) {
	t.Parallel()
	data := filepath.Dir(databaseIn(t, "testdata/v1.zip"))
	logged := must.Get(openOnce(t, data))
	must.Get(openOnce(t, data))
	copies := copiesIn(data)
	if len(copies) != 1 || !strings.Contains(logged, copies[0]) {
		t.Fatalf("the copies are %q, and the log has %s", copies, logged)
	}
	if mode := must.Get(os.Stat(copies[0])).Mode(); mode != 0o600 {
		t.Errorf("the copy has mode %v", mode)
	}
	if !reflect.DeepEqual(dump(t, copies[0]), dump(t, databaseIn(t, "testdata/v1.zip"))) {
		t.Error("the copy is not the database as it was")
	}
}

func TestADatabaseWithNothingToLoseIsNotCopied(t *testing.T) {
	t.Parallel()
	old := databaseIn(t, "testdata/v1.zip")
	db := openRaw(t, old)
	for table := range dump(t, old) {
		if table != "calendar" {
			must.Get(db.ExecContext(t.Context(), "DELETE FROM "+table))
		}
	}
	for _, data := range []string{t.TempDir(), filepath.Dir(old)} {
		must.Get(openOnce(t, data))
		if copiesIn(data) != nil {
			t.Errorf("there are %q", copiesIn(data))
		}
	}
}

func TestAFailedMigrationChangesNothingAndLeavesNoCopy(t *testing.T) {
	t.Parallel()
	old := databaseIn(t, "testdata/v1.zip")
	must.Get(openRaw(t, old).ExecContext(t.Context(), "CREATE INDEX guests_digest ON guests (declined)"))
	before := dump(t, old)
	if _, err := openOnce(t, filepath.Dir(old)); err == nil || !strings.Contains(err.Error(), "guests_digest") {
		t.Fatalf("got %v", err)
	}
	if copies := copiesIn(filepath.Dir(old)); copies != nil || !reflect.DeepEqual(dump(t, old), before) {
		t.Errorf("the database has changed, or there are %q", copies)
	}
}
