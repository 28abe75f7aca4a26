package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) showQueues(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	number := max(r.Int("page"), 1)
	pages, err := p.Queues.Pages(ctx, actor, number-1)
	if err != nil {
		return err
	}
	catalogue, err := p.Agenda.Catalogue(ctx, actor)
	if err != nil {
		return err
	}
	dependent := views.BookingList{Inventory: catalogue.Inventory}
	filter := models.BookingFilter{States: []models.State{models.Queued}, AwaitingOthers: true, Limit: bookingsPerPage}
	if dependent.Bookings, dependent.Next, err = p.Bookings.List(ctx, actor, filter); err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.QueuesPage(pages, number, dependent))
}

func (p BookingPages) raise(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	raised := c.FormValue("raised") != "no"
	if err := p.Bookings.Raise(ctx, actor, b.ID, raised); err != nil {
		return err
	}
	if !raised {
		return page.Redirect(c, views.BookingAddress(b.ID), "It has its ordinary priority again.")
	}
	return page.Redirect(c, views.BookingAddress(b.ID), "It now goes before all that has not been raised.")
}
