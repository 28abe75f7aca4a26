// Package sheet writes tables that spreadsheets open safely, and reads those
// that spreadsheets save. It knows nothing of what the columns mean.
package sheet

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Table is a header and its rows, on their way to a CSV file.
type Table struct{ rows [][]string }

// New starts a table with its header.
func New(columns ...string) *Table { return &Table{rows: [][]string{columns}} }

// Add appends a row of values as they print. Numbers, such as negative credits,
// stay numbers in a spreadsheet, and everything else stays text. Nil, and a time that is not set, leave the cell empty.
func (t *Table) Add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if cell == nil || cell == any(models.Time(0)) || cell == any(models.Forever) {
			continue
		}
		row[i] = fmt.Sprint(cell)
		if value := reflect.ValueOf(cell); !value.CanInt() && !value.CanFloat() {
			row[i] = guard(row[i])
		}
	}
	t.rows = append(t.rows, row)
}

// Cells are a row's values, by column.
type Cells map[string]string

// AddCells appends a row of text, in the order of the header.
func (t *Table) AddCells(cells Cells) {
	row := make([]string, len(t.rows[0]))
	for i, column := range t.rows[0] {
		row[i] = guard(cells[column])
	}
	t.rows = append(t.rows, row)
}

// Plain is the table as CSV for a pipe.
func (t *Table) Plain() []byte { return t.csv("", false) }

// ForSpreadsheets is the table as CSV with the byte-order mark without which Excel does not read UTF-8.
func (t *Table) ForSpreadsheets() []byte { return t.csv("\uFEFF", true) }

func (t *Table) csv(mark string, crlf bool) []byte {
	file := bytes.NewBufferString(mark)
	w := csv.NewWriter(file)
	w.UseCRLF = crlf
	_ = w.WriteAll(t.rows) // A buffer takes whatever it is given.
	return file.Bytes()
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
