package backup_test

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/backup"
	"github.com/berth-portal/berth/web/internal/demo"
)

var releaseToStore = flag.String("release", "", "store the demo's database as that of this release")

// TestStoreRelease writes what a later Berth must be able to read: a backup of the demo, and what was answered from it.
func TestStoreRelease(t *testing.T) {
	if *releaseToStore == "" {
		t.Skip("only with -release")
	}
	// The demo passes these on to its applications.
	for _, name := range []string{"LD_LIBRARY_PATH", "PYTHONPATH", "CONDA_PREFIX", "CONDA_BUILD_SYSROOT", "ROOTSYS"} {
		t.Setenv(name, "")
	}
	t.Setenv("PATH", "/usr/bin:/bin")
	stored := release{At: time.Date(2027, time.April, 7, 13, 5, 7, 0, time.UTC)}
	clock := clockwork.NewFakeClockAt(stored.At)
	seeded := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true, PublicURL: "http://localhost"}, Clock: clock, NoWorkers: true})
	must.Do(demo.Seed(t.Context(), seeded.App))
	stored.Token = seeded.Token("operator@example.org")
	get(t, apptest.Client{Address: seeded.Address, Token: stored.Token}, "/api/v1/me") // This makes the feed.

	db := openRaw(t, filepath.Join(seeded.Settings.Data, "berth.db"))
	must.Get(db.ExecContext(t.Context(), "UPDATE calendar SET demo = FALSE, key_origin = 'for a release'"))
	addSamples(t, db)
	for _, statement := range column(t, db, `SELECT format('UPDATE "%w" SET "%w" = replace("%w", ?, ?)', t.name, c.name, c.name)
		FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'TEXT'`) {
		must.Get(db.ExecContext(t.Context(), statement, seeded.Settings.Data, "/var/lib/berth"))
	}
	rowsOnly, file := *seeded.App, filepath.Join("testdata", *releaseToStore+".zip")
	rowsOnly.Settings.Data = t.TempDir()
	must.Do(os.WriteFile(filepath.Join(rowsOnly.Settings.Data, "note.txt"), []byte("from the data folder"), 0o600))
	must.Do(os.Link(filepath.Join(seeded.Settings.Data, app.KeyFile), filepath.Join(rowsOnly.Settings.Data, app.KeyFile)))
	made := filepath.Join(t.TempDir(), "backup.zip")
	must.Get(backup.Write(t.Context(), &rowsOnly, made, false))
	for table, rows := range dump(t, databaseIn(t, made)) {
		if rows == nil {
			t.Errorf("%s is empty: give it a row in addSamples", table)
		}
		if strings.Contains(fmt.Sprint(rows), filepath.Dir(seeded.Settings.Data)) {
			t.Errorf("%s names a folder of this machine", table)
		}
	}

	berth := apptest.Start(t, apptest.Options{Settings: fresh(t), Clock: clock, NoWorkers: true})
	resume(t, berth, must.Get(backup.Restore(t.Context(), berth.App, made)))
	stored.Answers = interview(t, berth, stored.Token)

	out, from := must.Get(os.Create(file)), must.Get(zip.OpenReader(made))
	archive := zip.NewWriter(out)
	for _, entry := range from.File {
		must.Do(archive.Copy(entry))
	}
	must.Do(json.NewEncoder(must.Get(archive.Create(releaseEntry))).Encode(stored))
	must.Do(archive.Close())
	must.Do(out.Close())
}

// interview asks for all that the API tells an operator, and for every statement.
func interview(t *testing.T, berth *apptest.Running, token string) map[string]string {
	answers, client := map[string]string{}, operator(t, berth, token)
	ask := func(path string) (page struct {
		Items []struct{ ID, Name string }
		Next  string
	}) {
		answers[path] = get(t, client, path)
		_ = json.Unmarshal([]byte(answers[path]), &page) // A statement is CSV.
		return page
	}
	for _, list := range []string{"me", "sites", "pools", "images", "datasets", "workflows", "approvals", "proposals", "maintenance", "outages"} {
		ask("/api/v1/" + list)
	}
	for _, community := range ask("/api/v1/communities").Items {
		for _, part := range []string{"members", "quotas", "joining", "usage"} {
			ask("/api/v1/communities/" + community.Name + "/" + part)
		}
	}
	for page := ask("/api/v1/bookings?all=true&limit=500"); ; page = ask("/api/v1/bookings?all=true&limit=500&cursor=" + page.Next) {
		for _, b := range page.Items {
			ask("/api/v1/bookings/" + b.ID)
			ask("/api/v1/bookings/" + b.ID + "/events")
		}
		if page.Next == "" {
			break
		}
	}
	for _, contract := range must.Get(berth.Store.AllRows(t.Context())).Contracts {
		ask("/api/v1/contracts/" + contract.Name)
	}
	maps.Copy(answers, statements(t, berth, client))
	return answers
}
