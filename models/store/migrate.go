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

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Each folder is one migration: its files, in order of name, in one transaction.
//
//go:embed migrations
var migrationFiles embed.FS

// migrate brings the schema up to date. Whichever process comes first does it,
// and the others wait.
func (s *Store) migrate(ctx context.Context, pool *sql.DB) error {
	dialect := goose.DialectSQLite3
	adapt := strings.NewReplacer("BIGSERIAL PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT")
	options := []goose.ProviderOption{goose.WithDisableGlobalRegistry(true)}
	if s.isPostgres() {
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
		if err != nil {
			return err
		}
		dialect, adapt = goose.DialectPostgres, strings.NewReplacer()
		options = append(options, goose.WithSessionLocker(locker))
	}
	migrations, err := readMigrations(adapt)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, pool, nil, append(options, goose.WithGoMigrations(migrations...))...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("a newer Berth has brought it to schema %d, and this one knows only %d: run that Berth, or restore a backup from before the upgrade", stored, known)
	}
	return err
}

func readMigrations(adapt *strings.Replacer) ([]*goose.Migration, error) {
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

// lockFile does for SQLite what goose's session lock does for PostgreSQL.
func lockFile(ctx context.Context, name string) (unlock func(), err error) {
	file := flock.New(name)
	if _, err := file.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	return func() { _ = file.Unlock() }, nil
}
