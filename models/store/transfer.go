package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/berth-portal/berth/models"
)

// ErrInUse refuses to fill a database that has anything to lose.
var ErrInUse = errors.New("the database is in use")

// SaveAs writes the database, as it was at one instant, to a new SQLite file. It blocks no writer.
func (s *Store) SaveAs(ctx context.Context, path string) error {
	if !s.isPostgres() {
		return s.with(ctx).Exec("VACUUM INTO ?", path).Error
	}
	file, err := OpenSQLite(ctx, path)
	if err != nil {
		return err
	}
	return errors.Join(file.Fill(ctx, s), file.Close())
}

// Fill gives an unused database every row of another, in one transaction. One of the two must be SQLite.
// Processes that have it open see the rows at once.
func (s *Store) Fill(ctx context.Context, from *Store) error {
	tables, err := s.sharedTables(ctx, from)
	if err != nil {
		return err
	}
	return s.writing(ctx, func(tx *Store) error {
		return from.View(ctx, func(from *Store) error { return filling{tx}.fill(ctx, from, tables) })
	})
}

// CanFill gives the ErrInUse that Fill would.
func (s *Store) CanFill(ctx context.Context, from *Store) error {
	tables, err := s.sharedTables(ctx, from)
	if err != nil {
		return err
	}
	return s.checkUnused(ctx, tables)
}

// PutOffTidying keeps the duty from coming due for a week, or until Fill brings the other database's steps.
func (s *Store) PutOffTidying(ctx context.Context, now models.Time) error {
	return s.with(ctx).Exec("UPDATE steps SET due = ?, serial = serial + 1 WHERE duty = ?", now.Add(7*models.Day), models.DutyTidy).Error
}

// BookingsEver counts them, in every state.
func (s *Store) BookingsEver(ctx context.Context) (count int, err error) {
	err = s.with(ctx).Raw("SELECT COUNT(*) FROM bookings").Row().Scan(&count)
	return count, err
}

func (s *Store) sharedTables(ctx context.Context, other *Store) ([]table, error) {
	if s.isPostgres() {
		return other.tables(ctx)
	}
	return s.tables(ctx)
}

func (s *Store) checkUnused(ctx context.Context, tables []table) error {
	// Migrations and idle workers write these.
	given := []string{"calendar", "changes", "forecasts", "steps", "tier_rules"}
	for _, t := range tables {
		has, err := s.hasRows(ctx, t.name)
		if err != nil {
			return err
		}
		if has && !slices.Contains(given, t.name) {
			return fmt.Errorf("%w: it has %s", ErrInUse, strings.ReplaceAll(t.name, "_", " "))
		}
	}
	return nil
}

// filling is the transaction of a Fill.
type filling struct{ *Store }

func (f filling) fill(ctx context.Context, from *Store, tables []table) error {
	locked, err := f.LockCalendar(ctx, 0)
	if err != nil {
		return err
	}
	if err := f.checkUnused(ctx, tables); err != nil {
		return err
	}
	if !f.isPostgres() {
		// A contract comes before its renewal, to which it refers. PostgreSQL looks only once a whole table is in.
		if err := f.with(ctx).Exec("PRAGMA defer_foreign_keys = ON").Error; err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := f.copyTable(ctx, from, t); err != nil {
			return fmt.Errorf("copy %s: %w", t.name, err)
		}
	}
	// A version that no process has seen, and that has no change row, makes each load the calendar anew.
	return f.with(ctx).Exec("UPDATE calendar SET version = version + ?", locked.Version).Error
}

func (f filling) copyTable(ctx context.Context, from *Store, t table) error {
	if err := f.with(ctx).Exec(fmt.Sprintf("DELETE FROM %q", t.name)).Error; err != nil {
		return err
	}
	rows, err := from.with(ctx).Raw(fmt.Sprintf("SELECT %s FROM %q", t.columnList(), t.name)).Rows()
	if err != nil {
		return err
	}
	insert := f.insertEach
	if f.isPostgres() {
		insert = f.copyAll
	}
	if err := errors.Join(insert(ctx, t, tableRows{rows, t.columns}), rows.Close()); err != nil || t.serial == "" {
		return err
	}
	last, err := from.lastSerial(ctx, t)
	if err != nil {
		return err
	}
	return f.skipSerials(ctx, t, last)
}

func (f filling) copyAll(ctx context.Context, t table, rows tableRows) error {
	return f.tx.conn.Raw(func(conn any) error {
		_, err := conn.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{t.name}, t.names(), rows)
		return err
	})
}

func (f filling) insertEach(ctx context.Context, t table, rows tableRows) error {
	insert := fmt.Sprintf("INSERT INTO %q (%s) VALUES (?%s)", t.name, t.columnList(), strings.Repeat(", ?", len(t.columns)-1))
	for rows.Next() {
		values, err := rows.Values()
		if err == nil {
			_, err = f.db.Statement.ConnPool.ExecContext(context.WithoutCancel(ctx), insert, values...)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return rows.Err()
}

// tableRows gives rows as either database takes them.
type tableRows struct {
	*sql.Rows
	columns []column
}

func (r tableRows) Values() ([]any, error) {
	values, into := make([]any, len(r.columns)), make([]any, len(r.columns))
	for i := range values {
		into[i] = &values[i]
	}
	err := r.Scan(into...)
	for i, c := range r.columns {
		if number, is := values[i].(int64); is && c.Type == "BOOLEAN" {
			values[i] = number != 0
		}
	}
	return values, err
}
