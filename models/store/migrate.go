package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Each folder is one migration: its files, in order of name, in one transaction.
//
//go:embed migrations
var migrationFiles embed.FS

// migrate brings the schema up to date. Whichever process comes first does it,
// and the others wait.
func (s *Store) migrate(ctx context.Context) error {
	migrator, err := s.migrator()
	if err != nil {
		return err
	}
	if _, err := migrator.Up(ctx); err != nil {
		return err
	}
	stored, known, err := migrator.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("a newer Berth has brought it to schema %d, and this one knows only %d: run that Berth, or restore a backup from before the upgrade", stored, known)
	}
	return err
}

// schemaVersions gives the database's, which is 0 if it is new, and the latest that this program has.
func (s *Store) schemaVersions(ctx context.Context) (stored, known int64, err error) {
	migrator, err := s.migrator()
	if err != nil {
		return 0, 0, err
	}
	return migrator.GetVersions(ctx)
}

func (s *Store) migrator() (*goose.Provider, error) {
	pool, err := s.db.DB()
	if err != nil {
		return nil, err
	}
	dialect := goose.DialectSQLite3
	adapt := strings.NewReplacer(
		"BIGSERIAL PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT",
		"last_value FROM bookings_id_seq WHERE is_called", "seq FROM sqlite_sequence WHERE name = 'bookings'",
		"last_value FROM holds_id_seq WHERE is_called", "seq FROM sqlite_sequence WHERE name = 'holds'",
	)
	options := []goose.ProviderOption{goose.WithDisableGlobalRegistry(true)}
	if s.isPostgres() {
		// A row with a lease, since a pooler would leave a session's lock with whichever client came next.
		locker, err := lock.NewPostgresTableLocker(lock.WithTableLockTimeout(time.Second, 300))
		if err != nil {
			return nil, err
		}
		dialect, adapt = goose.DialectPostgres, strings.NewReplacer()
		options = append(options, goose.WithLocker(locker))
	}
	migrations, err := readMigrations(adapt, s.preamble)
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, pool, nil, append(options, goose.WithGoMigrations(migrations...))...)
}

func readMigrations(adapt *strings.Replacer, preamble string) ([]*goose.Migration, error) {
	folders, err := fs.Glob(migrationFiles, "migrations/*")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for _, folder := range folders {
		version, _, _ := strings.Cut(path.Base(folder), "_")
		number, err := strconv.ParseInt(version, 10, 64)
		if err != nil {
			return nil, err
		}
		names, err := fs.Glob(migrationFiles, folder+"/*.sql")
		if err != nil {
			return nil, err
		}
		up := func(ctx context.Context, tx *sql.Tx) error {
			if preamble != "" {
				if _, err := tx.ExecContext(ctx, preamble); err != nil {
					return err
				}
			}
			for _, name := range names {
				text, err := migrationFiles.ReadFile(name)
				if err != nil {
					return err
				}
				if _, err := tx.ExecContext(ctx, adapt.Replace(string(text))); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
			return nil
		}
		migrations = append(migrations, goose.NewGoMigration(number, &goose.GoFunc{RunTx: up}, nil))
	}
	return migrations, nil
}
