package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/gofrs/flock"
	"github.com/libtnb/sqlite"
	modernc "modernc.org/sqlite"
)

// OpenSQLite opens the file, making and migrating it as needed.
func OpenSQLite(ctx context.Context, path string) (*Store, error) {
	return openSQLite(ctx, path, (*Store).migrate)
}

// UpgradeSQLite is OpenSQLite for an installation's own file. If that has data and needs
// a migration, it is first copied to the new file aside, and copied is called.
func UpgradeSQLite(ctx context.Context, path, aside string, copied func()) (*Store, error) {
	return openSQLite(ctx, path, func(s *Store, ctx context.Context) error { return s.migrateWithCopy(ctx, aside, copied) })
}

func openSQLite(ctx context.Context, path string, upgrade func(*Store, context.Context) error) (*Store, error) {
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", lockTimeout.Milliseconds()),
			"journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(1)",
		},
	}
	address := url.URL{Scheme: "file", Opaque: (&url.URL{Path: path}).EscapedPath(), RawQuery: options.Encode()}
	connector, err := modernc.NewConnector(address.String())
	if err != nil {
		return nil, err
	}
	// goose has no lock for SQLite, so processes take turns at this file.
	turn := flock.New(path + ".lock")
	if _, err := turn.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", turn.Path(), err)
	}
	defer func() { _ = turn.Unlock() }()
	s := &Store{turn: make(chan struct{}, 1)}
	return s.open(ctx, sqlite.New(sqlite.Config{Conn: sql.OpenDB(preparing{connector})}), upgrade)
}

func (s *Store) migrateWithCopy(ctx context.Context, aside string, copied func()) error {
	before, known, err := s.schemaVersions(ctx)
	if err != nil {
		return err
	}
	if before == 0 || before >= known {
		return s.migrate(ctx)
	}
	switch err := s.CanFill(ctx, s); {
	case err == nil:
		return s.migrate(ctx) // It has nothing to lose.
	case !errors.Is(err, ErrInUse):
		return err
	}
	if err := s.copyAside(ctx, aside); err != nil {
		return fmt.Errorf("it must first be copied to %s, so make room there: %w", aside, err)
	}
	failure := s.migrate(ctx)
	if after, _, err := s.schemaVersions(context.WithoutCancel(ctx)); err == nil && after == before {
		// Nothing was changed, and a service that keeps restarting would fill the disk with copies.
		return errors.Join(failure, os.Remove(aside))
	}
	copied()
	return failure
}

// copyAside gives the copy its name only once it is whole.
func (s *Store) copyAside(ctx context.Context, aside string) error {
	part := aside + ".part"
	defer func() { _ = os.Remove(part) }()
	// SQLite would let everyone read a file that it made.
	if err := os.WriteFile(part, nil, 0o600); err != nil {
		return err
	}
	if err := s.SaveAs(ctx, part); err != nil {
		return err
	}
	return os.Rename(part, aside)
}
