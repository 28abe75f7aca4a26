package store

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

// rowWriter stores the structs of one table as gathered writes, by the columns that GORM reads them with.
type rowWriter struct {
	insertSQL, updateSQL string
	inserted, updated    []*schema.Field
	// kind is that of its inserts.
	kind writeKind
}

// newRowWriter gives one whose updates leave some columns alone.
func newRowWriter(db *gorm.DB, model any, kind writeKind, fixed ...string) (*rowWriter, error) {
	parsed := gorm.Statement{DB: db}
	if err := parsed.Parse(model); err != nil {
		return nil, err
	}
	w := &rowWriter{kind: kind}
	var columns, assignments []string
	for _, name := range parsed.Schema.DBNames {
		field := parsed.Schema.FieldsByDBName[name]
		if field.Creatable {
			w.inserted, columns = append(w.inserted, field), append(columns, name)
		}
		if field.Updatable && !field.PrimaryKey && !slices.Contains(fixed, name) {
			w.updated, assignments = append(w.updated, field), append(assignments, name+" = ?")
		}
	}
	w.updated = append(w.updated, parsed.Schema.PrioritizedPrimaryField)
	w.insertSQL = fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", parsed.Table, strings.Join(columns, ", "), strings.Repeat(", ?", len(columns)-1))
	w.updateSQL = fmt.Sprintf("UPDATE %s SET %s WHERE %s = ?", parsed.Table, strings.Join(assignments, ", "), parsed.Schema.PrioritizedPrimaryField.DBName)
	return w, nil
}

func (w *rowWriter) insert(ctx context.Context, s *Store, row any) error {
	return s.gather(ctx, w.kind, w.insertSQL, valuesOf(ctx, w.inserted, row)...)
}

func (w *rowWriter) update(ctx context.Context, s *Store, row any) error {
	return s.write(ctx, w.updateSQL, valuesOf(ctx, w.updated, row)...)
}

func valuesOf(ctx context.Context, fields []*schema.Field, row any) []any {
	values, value := make([]any, len(fields)), reflect.ValueOf(row)
	for i, field := range fields {
		values[i], _ = field.ValueOf(ctx, value)
	}
	return values
}
