package page

import (
	"iter"
	"mime"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/stream"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
	"github.com/berth-portal/berth/views"
)

// Download sends a table as the file name.csv.
func Download(c echo.Context, name string, table *sheet.Table) error {
	return stream.Send(c.Request().Context(), c.Response(), http.Header{
		"Content-Type":        {"text/csv; charset=utf-8"},
		"Content-Disposition": {mime.FormatMediaType("attachment", map[string]string{"filename": name + ".csv"})},
		"Cache-Control":       {"no-store"},
	}, table.WriteForSpreadsheets)
}

// Exporting reports whether the address asks for a table of the page, and not for the page.
func Exporting(c echo.Context) bool { return c.QueryParam(views.ExportParam) != "" }

// Export sends a table, if it is the one that the address asks for. A page whose list is too long to load at once calls it in place of Render.
func Export(c echo.Context, table *views.Extract) error {
	switch {
	case table.Columns == nil || table.Name != c.QueryParam(views.ExportParam):
		return models.ErrNotFound
	case table.Length > models.MaxExport:
		return models.InvalidField("", "a file has at most %d rows; narrow the list, for example by its dates, and export it in parts", models.MaxExport)
	}
	return Download(c, table.Name, &sheet.Table{Columns: table.Columns, Rows: table.Rows})
}

func exportFrom(c echo.Context, page templ.Component, name string) error {
	found, err := views.Exported(c.Request().Context(), page, name)
	if err != nil {
		return err
	}
	return Export(c, found)
}

// rowsPerRead is how many rows of a stored list are in memory while it is exported.
const rowsPerRead = 200

// ExportByID is Export for a stored list that is in order of ID, which it reads a few rows at a time.
func ExportByID[T any](c echo.Context, find func(models.Search) ([]T, error), idOf func(*T) models.ID, extract func(iter.Seq2[T, error]) *views.Extract) error {
	search := views.SearchOf(c.Request().Context())
	search.Skip, search.Take = models.MaxExport, 1
	beyond, err := find(search)
	if err != nil {
		return err
	}
	search.Skip, search.Take = 0, rowsPerRead+1
	table := extract(func(yield func(T, error) bool) {
		for {
			found, err := find(search)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, row := range found[:min(len(found), rowsPerRead)] {
				if !yield(row, nil) {
					return
				}
			}
			if len(found) <= rowsPerRead {
				return
			}
			search.After = idOf(&found[rowsPerRead-1])
		}
	})
	if len(beyond) > 0 {
		table.Length = models.MaxExport + 1
	}
	return Export(c, table)
}
