package handlers

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
	"github.com/berth-portal/berth/views"
)

// bill is a site's for a month, or without one the federation's. It can be kept to one community, to be sent to that.
func (p StatementPages) bill(c echo.Context) error {
	ctx, actor := caller(c)
	text, asCSV := strings.CutSuffix(c.Param("month"), ".csv")
	month, err := models.ParseMonth(text)
	if err != nil {
		return err
	}
	site, community := c.QueryParam("site"), c.QueryParam("community")
	bill, err := p.Statements.Bill(ctx, actor, site, month)
	if err != nil {
		return err
	}
	if community != "" {
		bill = bill.For(community)
	}
	if asCSV {
		return page.Download(c, fmt.Sprintf("bill-%s-%s", cmp.Or(site, "federation"), month), billTable(bill, cmp.Or(p.Statements.Unit(), "credits")))
	}
	return page.Render(c, http.StatusOK, views.BillPage(bill, community))
}

func billTable(bill *display.Bill, unit string) *sheet.Table {
	table := &sheet.Table{Columns: []string{"month", "community", "person", "email", "cost_code", "charges", "fees", "unusable", "penalties", "total", "unit"}}
	table.Rows = func(yield func([]any, error) bool) {
		for _, community := range bill.Communities {
			for _, l := range community.Lines {
				if !yield([]any{bill.Month.String(), community.Name, l.Person, l.Email, l.CostCode, l.Charges, l.Fees, l.Unusable, l.Penalties, l.Net(), unit}, nil) {
					return
				}
			}
		}
	}
	return table
}
