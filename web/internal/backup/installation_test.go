package backup_test

import (
	"archive/zip"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store/storetest"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/backup"
)

// fresh is on SQLite, or with the tag "full" on PostgreSQL.
func fresh(t *testing.T) app.Settings {
	return app.Settings{DatabaseURL: storetest.URL(t), PublicURL: "https://berth.example.org"}
}

func expectSound(t *testing.T, berth *apptest.Running) {
	t.Helper()
	if report := audit.Check(must.Get(berth.Store.AllRows(t.Context())), berth.Calendar.Now()); len(report.Breaches) > 0 {
		t.Errorf("the audit fails: %v", report.Breaches)
	}
}

func backUp(t *testing.T, a *app.App) (file string) {
	file = filepath.Join(t.TempDir(), "backup.zip")
	must.Get(backup.Write(t.Context(), a, file, true))
	return file
}

// databaseIn gives a copy of a backup's.
func databaseIn(t *testing.T, file string) (path string) {
	archive, path := must.Get(zip.OpenReader(file)), filepath.Join(t.TempDir(), "berth.db")
	must.Do(os.WriteFile(path, must.Get(fs.ReadFile(archive, "berth.db")), 0o600))
	must.Do(archive.Close())
	return path
}

func openRaw(t *testing.T, path string) *sql.DB {
	db := must.Get(sql.Open("sqlite", path))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// column gives a query's only column, in order.
func column(t *testing.T, db *sql.DB, query string, args ...any) (values []string) {
	rows := must.Get(db.QueryContext(t.Context(), query, args...))
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var value string
		must.Do(rows.Scan(&value))
		values = append(values, value)
	}
	must.Do(rows.Err())
	slices.Sort(values)
	return values
}

// dump has every value of every row, as SQL would write it, by table.
func dump(t *testing.T, path string) map[string][]string {
	db, tables := openRaw(t, path), map[string][]string{}
	for _, table := range column(t, db, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'goose_db_version'") {
		values := column(t, db, `SELECT 'quote("' || name || '")' FROM pragma_table_info(?) WHERE (?, name) <> ('calendar', 'version')`, table, table)
		where := map[string]string{"sqlite_sequence": "WHERE seq > 0 AND name <> 'goose_db_version'"}[table]
		tables[table] = column(t, db, fmt.Sprintf("SELECT concat_ws(', ', %s) FROM %q %s", strings.Join(values, ", "), table, where))
	}
	return tables
}
