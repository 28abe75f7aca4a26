package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

const dependentsShown = 25

func (p BookingPages) showQueues(c echo.Context) error {
	ctx, actor := caller(c)
	var owner models.ID
	if c.QueryParam("whose") == "mine" {
		owner = actor.ID
	}
	pages, err := p.Queues.Pages(ctx, actor, owner, views.SearchOf(ctx))
	if err != nil {
		return err
	}
	choices, err := p.Agenda.Choices(ctx, actor)
	if err != nil {
		return err
	}
	dependent := views.BookingList{Choices: choices}
	filter := models.BookingFilter{States: []models.State{models.Queued}, AwaitingOthers: true, Limit: dependentsShown}
	if dependent.Bookings, _, err = p.Bookings.List(ctx, actor, filter); err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.QueuesPage(pages, dependent))
}

func (p BookingPages) raise(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	raised := c.FormValue("raised") != "no"
	if err := p.Queues.Raise(ctx, actor, b.ID, raised); err != nil {
		return err
	}
	if !raised {
		return page.Redirect(c, views.BookingPath(b.ID), "It has its ordinary priority again.")
	}
	return page.Redirect(c, views.BookingPath(b.ID), "It now goes before all that has not been raised.")
}
