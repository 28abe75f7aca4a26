// Package sheet writes tables that spreadsheets open safely, and reads those
// that spreadsheets save. It knows nothing of what the columns mean.
package sheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"reflect"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Table is a header and its rows, on their way to a CSV file. The rows are made as they are written.
type Table struct {
	Columns []string
	// Rows have values, which are written as they print. Numbers, such as negative credits, stay numbers in
	// a spreadsheet, and everything else stays text. Nil, and a time that is not set, leave the cell empty.
	Rows iter.Seq2[[]any, error]
}

// Cells are a row's values, by column.
type Cells map[string]string

// OfCells gives the table with a row of text for each item.
func OfCells[T any](columns []string, items []T, cellsOf func(*T) Cells) *Table {
	return &Table{columns, func(yield func([]any, error) bool) {
		for i := range items {
			cells, row := cellsOf(&items[i]), make([]any, len(columns))
			for at, column := range columns {
				row[at] = cells[column]
			}
			if !yield(row, nil) {
				return
			}
		}
	}}
}

// WritePlain writes the table as CSV for a pipe.
func (t *Table) WritePlain(file io.Writer) error { return t.write(csv.NewWriter(file)) }

// WriteForSpreadsheets writes the table as CSV, with the byte-order mark without which Excel does not read UTF-8.
func (t *Table) WriteForSpreadsheets(file io.Writer) error {
	if _, err := io.WriteString(file, "\uFEFF"); err != nil {
		return err
	}
	w := csv.NewWriter(file)
	w.UseCRLF = true
	return t.write(w)
}

func (t *Table) write(w *csv.Writer) error {
	if err := w.Write(t.Columns); err != nil {
		return err
	}
	for values, err := range t.Rows {
		if err != nil {
			return err
		}
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = cellOf(value)
		}
		if err := w.Write(row); err != nil {
			return err
		}
	}
	w.Flush()
	return w.Error()
}

func cellOf(value any) string {
	if value == nil || value == any(models.Time(0)) || value == any(models.Forever) {
		return ""
	}
	if number := reflect.ValueOf(value); number.CanInt() || number.CanFloat() {
		return fmt.Sprint(value)
	}
	return guard(fmt.Sprint(value))
}

// formulaLike also matches what looks guarded already, so that unguard gives back any text exactly.
var formulaLike = regexp.MustCompile(`^['\s\v\x{85}\p{Z}]*[=+\-@]`)

// guard keeps a spreadsheet from reading text as a formula.
func guard(text string) string {
	if formulaLike.MatchString(text) {
		return "'" + text
	}
	return text
}

func unguard(text string) string {
	if rest, quoted := strings.CutPrefix(text, "'"); quoted && formulaLike.MatchString(rest) {
		return rest
	}
	return text
}
