package backup_test

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/backup"
)

func book(t *testing.T, c apptest.Client, hour int) (status int, id models.ID) {
	start := time.Now().UTC().Truncate(24 * time.Hour).Add(time.Duration(72+hour) * time.Hour)
	status, body := c.Call(t, http.MethodPost, "/api/v1/bookings", fmt.Sprintf(`{"start": %q, "duration": "1h", "pools": {"wind-tunnel": 1}}`, start.Format(time.RFC3339)))
	var b struct{ ID string }
	_ = json.Unmarshal(body, &b)
	id, _ = models.ParseID(b.ID)
	return status, id
}

func addImage(t *testing.T, berth *apptest.Running) (disk []byte, digest string) {
	disk = diskstest.Raw("base", 1<<20)
	version, _, err := berth.Images.AddVersion(t.Context(), models.System(), images.VersionSpec{Spec: images.Spec{Name: "base"}}, bytes.NewReader(disk))
	must.Do(err)
	return disk, version.Digest
}

// With the tag "full" this is SQLite to PostgreSQL and back.
func TestEveryValueAndSerialSurvivesARoundTrip(t *testing.T) {
	eachRelease(t, func(t *testing.T, stored release) {
		berth, path := apptest.Start(t, apptest.Options{Settings: fresh(t), NoWorkers: true}), stored.migrated(t)
		saved := must.Get(store.OpenSQLite(t.Context(), path))
		must.Do(saved.ResealFor(t.Context(), berth.Store, stored.key))
		must.Do(berth.Store.Fill(t.Context(), saved))
		must.Do(saved.Close())
		before, after := dump(t, path), dump(t, databaseIn(t, backUp(t, berth.App)))
		for table := range before {
			if odd := difference(before[table], after[table]); odd != nil || len(before[table]) != len(after[table]) {
				t.Errorf("%s had %d rows and has %d; only one side has %.500q", table, len(before[table]), len(after[table]), odd[:min(len(odd), 4)])
			}
		}
	})
}

func TestABackupTakenUnderLoadIsRestoredIntoAPortalThatServes(t *testing.T) {
	t.Parallel()
	from := apptest.Start(t, apptest.Options{Settings: fresh(t), Federation: schedulertest.Federation})
	disk, digest := addImage(t, from)
	member := apptest.Client{Address: from.Address, Token: from.Token("member@example.org")}
	var booked atomic.Int64
	var done atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		for hour := 0; hour < 2000 && !done.Load(); hour++ {
			if status, _ := book(t, member, hour); status != http.StatusCreated {
				t.Errorf("a booking during the backup got %d", status)
			}
			booked.Add(1)
		}
	})
	apptest.Await(t, "some are booked", func() bool { return booked.Load() >= 5 })
	acknowledged := int(booked.Load())
	file := backUp(t, from.App)
	done.Store(true)
	load.Wait()

	to := apptest.Start(t, apptest.Options{Settings: fresh(t)})
	apptest.Await(t, "its workers have begun", func() bool { return must.Get(to.Store.HasWorked(t.Context())) })
	report := must.Get(backup.Restore(t.Context(), to.App, file))
	if report.Bookings < acknowledged || report.Imageless != nil {
		t.Errorf("%d had been acknowledged: %+v", acknowledged, report)
	}
	expectSound(t, to)
	if !bytes.Equal(must.Get(os.ReadFile(filepath.Join(to.Settings.Data, "images", digest))), disk) {
		t.Error("the image differs")
	}
	member.Address = to.Address
	if status, _ := book(t, member, 0); status != http.StatusConflict {
		t.Errorf("what the backup has booked got %d", status)
	}
	if status, id := book(t, member, 3000); status != http.StatusCreated || int(id) <= report.Bookings+1_000_000 {
		t.Errorf("the next booking got %d, and the id %d", status, id)
	}

	if _, err := backup.Restore(t.Context(), to.App, file); err == nil || !strings.Contains(err.Error(), "is in use") {
		t.Errorf("restoring over it: %v", err)
	}
	if now := must.Get(to.Store.BookingsEver(t.Context())); now != report.Bookings+1 {
		t.Errorf("the refusal left %d bookings of %d", now, report.Bookings+1)
	}
}

func TestADamagedBackupRestoresNoRow(t *testing.T) {
	t.Parallel()
	from := apptest.Start(t, apptest.Options{Federation: schedulertest.Federation, NoWorkers: true})
	addImage(t, from)
	good := backUp(t, from.App)
	whole, to := must.Get(os.ReadFile(good)), apptest.Start(t, apptest.Options{Settings: fresh(t), NoWorkers: true})
	flipped := func(at int) []byte {
		content := bytes.Clone(whole)
		content[at] ^= 1
		return content
	}
	for says, content := range map[string][]byte{
		"cut short": whole[:len(whole)/2], "damaged in berth.db": flipped(500), "damaged in data/images/": flipped(len(whole) / 2),
		"would not have written": bytes.ReplaceAll(whole, []byte("data/images/"), []byte("data/../ges/")),
	} {
		file := filepath.Join(t.TempDir(), "bad.zip")
		must.Do(os.WriteFile(file, content, 0o600))
		if _, err := backup.Restore(t.Context(), to.App, file); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q: %v", says, err)
		}
	}
	if report := must.Get(backup.Restore(t.Context(), to.App, good)); report.Differing != nil || report.Files != 1 {
		t.Errorf("the failures left something behind: %+v", report)
	}
}

func TestADatabaseFromANewerBerthIsRefused(t *testing.T) {
	t.Parallel()
	berth := apptest.Start(t, apptest.Options{Settings: fresh(t), Federation: schedulertest.Federation, NoWorkers: true})
	upgrade := func(db *sql.DB) {
		must.Get(db.ExecContext(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)"))
		must.Do(db.Close())
	}
	expectRefusal := func(_ any, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "a newer Berth has brought it to schema 999") {
			t.Errorf("got %v", err)
		}
	}
	saved, file := databaseIn(t, backUp(t, berth.App)), filepath.Join(t.TempDir(), "newer.zip")
	upgrade(openRaw(t, saved))
	out := must.Get(os.Create(file))
	archive := zip.NewWriter(out)
	must.Get(must.Get(archive.Create("berth.db")).Write(must.Get(os.ReadFile(saved))))
	must.Do(errors.Join(archive.Close(), out.Close()))
	expectRefusal(backup.Restore(t.Context(), apptest.Start(t, apptest.Options{NoWorkers: true}).App, file))

	if url := berth.Settings.DatabaseURL; url != "" {
		upgrade(must.Get(sql.Open("pgx", url)))
	} else {
		upgrade(openRaw(t, berth.Settings.Database()))
	}
	expectRefusal(app.Open(t.Context(), berth.Settings, berth.Clock, berth.Log))
}
