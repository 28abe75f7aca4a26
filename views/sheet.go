package views

import (
	"context"
	"io"
	"iter"

	"github.com/a-h/templ"

	"github.com/berth-portal/berth/models"
)

// ExportParam names, in a page's address, one of its tables to download instead.
const ExportParam = "export"

// A sheet gives rows as plain values: what a list is searched, filtered and sorted by, and what its CSV file holds.
type sheet[T any] struct {
	name    string
	columns []string
	values  func(T) []any
}

// Extract is a table, taken from its page as that is rendered. So whoever may see a table can export it, and nobody else.
type Extract struct {
	Name string
	// Columns is nil if the page has no such table.
	Columns []string
	// Rows are made as they are read. Length is their number, where that is known.
	Rows   iter.Seq2[[]any, error]
	Length int
}

type exportKey struct{}

// Exported renders a page for the sake of one of its tables.
func Exported(ctx context.Context, page templ.Component, name string) (*Extract, error) {
	export := &Extract{Name: name}
	return export, page.Render(context.WithValue(ctx, exportKey{}, export), io.Discard)
}

// offer hands over the rows if they are what is being exported.
func (s sheet[T]) offer(ctx context.Context, rows []T) {
	export, _ := ctx.Value(exportKey{}).(*Extract)
	if export == nil || export.Name != s.name {
		return
	}
	*export = *s.extract(func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	})
	export.Length = len(rows)
}

func (s sheet[T]) extract(rows iter.Seq2[T, error]) *Extract {
	return &Extract{Name: s.name, Columns: s.columns, Rows: func(yield func([]any, error) bool) {
		for row, err := range rows {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(s.values(row), nil) {
				return
			}
		}
	}}
}

// BookingExtract is the table of the list of bookings.
func BookingExtract(inv *models.Inventory, bookings iter.Seq2[models.Booking, error]) *Extract {
	return bookingSheet(inv).extract(bookings)
}

// LogExtract is the table of the audit.
func LogExtract(lines iter.Seq2[models.LogLine, error]) *Extract { return logSheet().extract(lines) }

// InboxExtract is the table of someone's notices.
func InboxExtract(notices iter.Seq2[models.Notice, error]) *Extract {
	return noticeSheet().extract(notices)
}

// export is the link for a table that is too short to need searching.
func (s sheet[T]) export(rows []T) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		s.offer(ctx, rows)
		return exportLink(listing{name: s.name, query: ViewerOf(ctx).Query}).Render(ctx, w)
	})
}

// orNothing is an empty cell for an amount that is not set.
func orNothing[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}
