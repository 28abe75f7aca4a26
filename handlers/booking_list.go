package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) list(c echo.Context) error {
	ctx, actor := caller(c)
	list := views.BookingList{Show: c.QueryParam("show"), Whose: c.QueryParam("whose")}
	var filter models.BookingFilter
	switch list.Show {
	case "past":
		filter = models.BookingFilter{Order: models.Latest, States: []models.State{models.Done, models.Failed, models.Preempted}}
	case "cancelled":
		filter = models.BookingFilter{Order: models.Latest, States: []models.State{models.Cancelled}}
	default:
		list.Show, filter = "", coming()
	}
	if list.Whose != "all" {
		list.Whose, filter.Involving = "", actor.ID
	}
	choices, err := p.Agenda.Choices(ctx, actor)
	if err != nil {
		return err
	}
	list.Choices, filter.Communities = choices, communityAsked(c, choices.Communities)
	if filter.SiteID, err = siteAsked(c, choices.Inventory); err != nil {
		return err
	}
	if filter.During, err = daysAsked(c); err != nil {
		return err
	}
	if page.Exporting(c) {
		return p.exportList(c, choices.Inventory, filter)
	}
	if list.Bookings, err = p.Bookings.Find(ctx, actor, filter, views.SearchOf(ctx)); err != nil {
		return err
	}
	if err := p.Bookings.MarkRisksIn(ctx, actor, list.Bookings); err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.BookingListPage(list))
}

func (p BookingPages) exportList(c echo.Context, inv *models.Inventory, filter models.BookingFilter) error {
	ctx, actor := caller(c)
	count, bookings, err := p.Bookings.FindEach(ctx, actor, filter, views.SearchOf(ctx))
	if err != nil {
		return err
	}
	table := views.BookingExtract(inv, bookings)
	table.Length = count
	return page.Export(c, table)
}

// coming selects what is not final, soonest first.
func coming() models.BookingFilter {
	return models.BookingFilter{
		Order:  models.Soonest,
		States: []models.State{models.Pending, models.Queued, models.Confirmed, models.Starting, models.Active, models.Ending},
	}
}
