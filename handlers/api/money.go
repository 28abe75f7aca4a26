package api

import (
	"context"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) mountMoney(r router) {
	route(r, "GET /communities/{name}/usage", "get-usage", "Read who has spent and booked what, in a month or several", a.getUsage)
	route(r, "GET /contracts/{name}/statements/{month}", "get-statement", "Read a contract's month, with a page of its lines", a.getStatement)
	route(r, "GET /bills/{month}", "get-bill", "Read what each community owes a site for a month", a.getBill)
}

// monthIn gives none for a field that is left out.
func monthIn(invalid *models.Invalid, field, text string) models.Month {
	month, err := models.ParseMonth(text)
	if err != nil && text != "" {
		invalid.Add(field, "write a month, such as 2027-03")
	}
	return month
}

type usageInput struct {
	Name  string `path:"name"`
	Month string `query:"month" example:"2027-03" doc:"In UTC. By default the present one."`
	To    string `query:"to" doc:"The last of several months."`
}

func (a API) getUsage(ctx context.Context, actor models.Actor, in *usageInput) (*answer[wire.Usage], error) {
	var invalid models.Invalid
	first, last := monthIn(&invalid, "month", in.Month), monthIn(&invalid, "to", in.To)
	if invalid != nil {
		return nil, invalid
	}
	report, err := a.Usage.Report(ctx, actor, in.Name, first, last)
	return reply(report, err, wire.UsageOf)
}

type statementInput struct {
	Name   string `path:"name"`
	Month  string `path:"month" example:"2027-03"`
	Cursor string `query:"cursor" pattern:"^[0-9]{1,18}$" patternDescription:"the previous page's next"`
}

func (a API) getStatement(ctx context.Context, actor models.Actor, in *statementInput) (*answer[wire.Statement], error) {
	var invalid models.Invalid
	month := monthIn(&invalid, "month", in.Month)
	if invalid != nil {
		return nil, invalid
	}
	statement, err := a.Statements.Statement(ctx, actor, in.Name, month, id(in.Cursor))
	return reply(statement, err, wire.StatementOf)
}

type billInput struct {
	Month string `path:"month" example:"2027-03"`
	Site  string `query:"site" doc:"Without it, the bill is for what belongs to the whole federation."`
}

func (a API) getBill(ctx context.Context, actor models.Actor, in *billInput) (*answer[wire.Bill], error) {
	var invalid models.Invalid
	month := monthIn(&invalid, "month", in.Month)
	if invalid != nil {
		return nil, invalid
	}
	bill, err := a.Statements.Bill(ctx, actor, in.Site, month)
	return reply(bill, err, wire.BillOf)
}
