package handlers

import (
	"fmt"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
	"github.com/berth-portal/berth/views"
)

// download sends all of a statement's lines.
func (p StatementPages) download(c echo.Context, s *display.Statement) error {
	table := &sheet.Table{Columns: []string{"entry", "recorded", "booking", "name", "owner", "kind", "item", "site", "start", "end", "credits", "at_fault", "borne_by"}}
	table.Rows = func(yield func([]any, error) bool) {
		for line, err := range p.Statements.Lines(c.Request().Context(), s) {
			if !yield(statementRow(s.Inventory, line), err) {
				return
			}
		}
	}
	return page.Download(c, fmt.Sprintf("%s-%s", s.Contract.Name, s.Month), table)
}

func statementRow(inv *models.Inventory, line models.StatementLine) []any {
	atFault := ""
	if line.Kind.IsCredit() {
		atFault = views.ProviderName(inv, line.FaultOf)
	}
	var booking any = ""
	if line.BookingID != 0 {
		booking = line.BookingID
	}
	return []any{
		line.ID, line.At, booking, line.Booking, line.Owner,
		line.Kind, views.PaidFor(inv, line.LedgerEntry), views.ProviderName(inv, line.SiteID),
		line.Start, line.End, line.Used, atFault, views.ProviderName(inv, line.BorneBy),
	}
}
