package sheet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Limits of what is read.
const (
	MaxSize     = 16 * models.MiB
	maxUnpacked = 64 * models.MiB
	maxRows     = 100_000
	maxColumns  = 1000
	maxSheets   = 200
	// maxTitleRows is how far down the header may be.
	maxTitleRows = 50
)

// File is the rows below a header, and what has been found wrong with them.
type File struct {
	Rows []*Row
	// Ignored are the headings of columns that nobody asked for.
	Ignored []string
}

// Row is one that is not empty.
type Row struct {
	// Number is the one that a spreadsheet shows beside it.
	Number int
	// Cells has the file's columns, by name. It is nil if the row could not be read.
	Cells  Cells
	faults models.Invalid
}

// Fail records what is wrong with a cell, or with the row if column is empty. The first fault of each stands.
func (r *Row) Fail(column, format string, args ...any) {
	if field := strings.TrimSuffix(fmt.Sprintf("row %d, %s", r.Number, column), ", "); r.faults.For(field) == "" {
		r.faults.Add(field, format, args...)
	}
}

// Wrong reports whether the row has a fault.
func (r *Row) Wrong() bool { return r.faults != nil }

// Err is models.Invalid with every fault, in the order of the rows, or nil.
func (f *File) Err() error {
	var all models.Invalid
	for _, row := range f.Rows {
		all = append(all, row.faults...)
	}
	return all.Err()
}

// Read reads CSV or an xlsx workbook. Its error is about the file as a whole;
// a fault in one row stays with that row, so that the caller can add its own and list them all.
func Read(r io.Reader, columns []Column) (*File, error) {
	content, err := io.ReadAll(io.LimitReader(r, int64(MaxSize)+1))
	if err != nil {
		return nil, err
	}
	if len(content) > int(MaxSize) {
		return nil, unusable("the file is larger than %s: split it", MaxSize)
	}
	open := openText
	switch {
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		open = openWorkbook
	case bytes.HasPrefix(content, []byte("\xD0\xCF\x11\xE0")):
		return nil, unusable("this is an old .xls workbook, or has a password: save it as .xlsx without one, or as CSV UTF-8")
	}
	return open(content, columns)
}

func unusable(format string, args ...any) error { return models.InvalidField("", format, args...) }

// record is a row as it stands in the file.
type record struct {
	number int
	cells  []string
	// fault says why it has no cells.
	fault string
}

// source gives a table's records, and then io.EOF.
type source func() (record, error)

// findHeader reads up to the first row that has every required column or, failing that, gives the one that came nearest.
func findHeader(next source, columns []Column) (*header, error) {
	nearest := readHeader(record{}, columns)
	for range maxTitleRows {
		r, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		nearest = nearer(nearest, readHeader(r, columns))
		if nearest.complete() {
			break
		}
	}
	return nearest, nil
}

// nearer prefers the header that lacks less, then the one in which more is known, then the wider, and then the first.
func nearer(a, b *header) *header {
	if cmp.Or(len(a.missing)-len(b.missing), len(b.places)-len(a.places), len(b.cells)-len(a.cells)) > 0 {
		return b
	}
	return a
}

// readRows reads all that is below a header.
func readRows(next source, h *header, d dialect) (*File, error) {
	if err := h.err(); err != nil {
		return nil, err
	}
	file := &File{Ignored: h.ignored}
	for {
		r, err := next()
		switch {
		case errors.Is(err, io.EOF):
			return file, nil
		case err != nil:
			return nil, err
		case len(r.cells) > maxColumns:
			return nil, unusable("row %d has more than %d columns: remove those that are not needed", r.number, maxColumns)
		case r.fault == "" && (!filled(r.cells) || slices.Equal(r.cells, h.cells)):
			continue // A header comes again where files were joined.
		case len(file.Rows) == maxRows:
			return nil, unusable("the file has more than %d rows: split it", maxRows)
		}
		file.Rows = append(file.Rows, h.readRow(r, d))
	}
}

func (h *header) readRow(r record, d dialect) *Row {
	row := &Row{Number: r.number}
	if d.separator != 0 && filled(r.cells[min(len(r.cells), len(h.cells)):]) {
		r.fault = fmt.Sprintf("it has more cells than the header: put double quotes around a value that has %q in it, and write decimals with a point", d.separator)
	}
	if r.fault != "" {
		row.Fail("", "%s", r.fault)
		return row
	}
	row.Cells = make(Cells, len(h.places))
	for _, place := range h.places {
		var text string
		if place.index < len(r.cells) {
			text = unguard(trim(r.cells[place.index]))
		}
		value, err := d.read(text, place)
		if err != nil {
			row.Fail(place.Name, "%.60q cannot be used: %s", text, err)
		}
		row.Cells[place.Name] = value
	}
	return row
}

func filled(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return trim(cell) != "" })
}
