package page

import (
	"mime"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
	"github.com/berth-portal/berth/views"
)

// Download sends a table as the file name.csv.
func Download(c echo.Context, name string, table *sheet.Table) error {
	header := c.Response().Header()
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + ".csv"}))
	header.Set("Cache-Control", "no-store")
	return c.Blob(http.StatusOK, "text/csv; charset=utf-8", table.ForSpreadsheets())
}

func export(c echo.Context, page templ.Component, name string) error {
	found, err := views.Exported(c.Request().Context(), page, name)
	switch {
	case err != nil:
		return err
	case found.Columns == nil:
		return models.ErrNotFound
	case len(found.Rows) > models.MaxExport:
		return models.InvalidField("", "a file has at most %d rows; narrow the list, for example by its dates, and export it in parts", models.MaxExport)
	}
	table := sheet.New(found.Columns...)
	for _, row := range found.Rows {
		table.Add(row...)
	}
	return Download(c, name, table)
}
