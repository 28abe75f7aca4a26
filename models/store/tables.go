package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// table is what copying needs to know of one. It is read from SQLite's own catalogue, so a new table is never forgotten.
type table struct {
	name    string
	columns []column
	// serial is the column whose values the database gives out, if there is one.
	serial string
}

type column struct{ Name, Type string }

func (t table) names() (names []string) {
	for _, c := range t.columns {
		names = append(names, c.Name)
	}
	return names
}

func (t table) columnList() string { return `"` + strings.Join(t.names(), `", "`) + `"` }

// tables lists those of an SQLite database, each after the others that it refers to.
func (s *Store) tables(ctx context.Context) (ordered []table, err error) {
	names, err := all[string](s.with(ctx).Raw(`SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT LIKE 'sqlite_%' AND name <> 'goose_db_version' ORDER BY name`))
	seen := map[string]bool{}
	var visit func(name string) error
	visit = func(name string) error {
		if seen[name] {
			return nil
		}
		seen[name] = true
		parents, err := all[string](s.with(ctx).Raw(`SELECT "table" FROM pragma_foreign_key_list(?)`, name))
		for i := 0; i < len(parents) && err == nil; i++ {
			err = visit(parents[i])
		}
		if err != nil {
			return err
		}
		t := table{name: name}
		t.columns, err = all[column](s.with(ctx).Raw("SELECT name, type FROM pragma_table_info(?)", name))
		// Every other whole number is a BIGINT.
		if i := slices.IndexFunc(t.columns, func(c column) bool { return c.Type == "INTEGER" }); i >= 0 {
			t.serial = t.columns[i].Name
		}
		ordered = append(ordered, t)
		return err
	}
	for i := 0; i < len(names) && err == nil; i++ {
		err = visit(names[i])
	}
	return ordered, err
}

// lastSerial is the highest ever given out, whether or not its row is still there.
func (s *Store) lastSerial(ctx context.Context, t table) (last int64, err error) {
	query := s.with(ctx).Raw("SELECT COALESCE(MAX(seq), 0) FROM sqlite_sequence WHERE name = ?", t.name)
	if s.isPostgres() {
		var sequence string
		if err := s.with(ctx).Raw("SELECT pg_get_serial_sequence(?, ?)", t.name, t.serial).Row().Scan(&sequence); err != nil {
			return 0, err
		}
		query = s.with(ctx).Raw("SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM " + sequence)
	}
	err = query.Row().Scan(&last)
	return last, err
}

// skipSerials sees to it that none up to the last is given out again.
func (s *Store) skipSerials(ctx context.Context, t table, last int64) error {
	if own, err := s.lastSerial(ctx, t); err != nil || own >= last {
		return err
	}
	if s.isPostgres() {
		return s.with(ctx).Exec("SELECT setval(pg_get_serial_sequence(?, ?), ?)", t.name, t.serial, last).Error
	}
	if err := s.with(ctx).Exec("DELETE FROM sqlite_sequence WHERE name = ?", t.name).Error; err != nil {
		return err
	}
	return s.with(ctx).Exec("INSERT INTO sqlite_sequence VALUES (?, ?)", t.name, last).Error
}

func (s *Store) hasRows(ctx context.Context, name string) (has bool, err error) {
	err = s.with(ctx).Raw(fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %q)", name)).Row().Scan(&has)
	return has, err
}
