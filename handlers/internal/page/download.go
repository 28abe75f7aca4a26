package page

import (
	"mime"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/scheduler/sheet"
)

// Download sends a table as the file name.csv.
func Download(c echo.Context, name string, table *sheet.Table) error {
	header := c.Response().Header()
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + ".csv"}))
	header.Set("Cache-Control", "no-store")
	return c.Blob(http.StatusOK, "text/csv; charset=utf-8", table.ForSpreadsheets())
}
