// Package storetest gives a test an empty database of its own: SQLite, or with
// the build tag "full" a real PostgreSQL, so that the same tests run on both.
// Stores reach that through PgBouncer in transaction mode, which allows the least; whole portals connect directly.
package storetest

import (
	"path/filepath"
	"testing"

	"github.com/berth-portal/berth/models/store"
)

// Open gives an empty, migrated database.
func Open(t testing.TB) *store.Store { return New(t)() }

// New makes an empty database. Each call of the result opens it anew, as
// another process would.
func New(t testing.TB) (open func() *store.Store) {
	folder := t.TempDir()
	connect, address := store.OpenSQLite, filepath.Join(folder, "berth.db")
	if onPostgres {
		template, err := migrated()
		if err != nil {
			t.Fatal(err)
		}
		connect, address = store.OpenPostgres, pooledCopy(t, TransactionMode, template)
	}
	return func() *store.Store {
		t.Helper()
		s, err := connect(t.Context(), address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = s.Close() })
		if err := s.UseKeyFile(t.Context(), filepath.Join(folder, "berth.key"), "in a test"); err != nil {
			t.Fatal(err)
		}
		return s
	}
}

// URL is the BERTH_DATABASE_URL of an empty database, which is none for SQLite.
func URL(t testing.TB) string {
	if onPostgres {
		return PostgresURL(t)
	}
	return ""
}
