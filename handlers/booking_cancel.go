package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) previewCancel(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	if reach := models.Reach(c.QueryParam("scope")); reach.Several() {
		bookings, refund, err := p.Bookings.SeriesRefund(ctx, actor, b.ID, reach)
		if err != nil {
			return err
		}
		return page.Render(c, http.StatusOK, views.SeriesCancelPage(b, reach, bookings, refund))
	}
	refund, err := p.Bookings.Refund(ctx, actor, b.ID)
	if err != nil {
		return err
	}
	if b.State.Final() || b.State == models.Ending {
		return page.Redirect(c, views.BookingPath(b.ID), "This booking is already over, so there is nothing to cancel.")
	}
	catalogue, err := p.Agenda.Catalogue(caller(c))
	if err != nil {
		return err
	}
	neighbours, err := p.Bookings.Neighbours(ctx, actor, b)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.BookingCancelPage(catalogue.Inventory, b, refund, neighbours.After))
}

func (p BookingPages) cancel(c echo.Context, before *models.Booking) error {
	ctx, actor := caller(c)
	if reach := models.Reach(c.FormValue("scope")); reach.Several() {
		b, err := p.Bookings.CancelSeries(ctx, actor, before.ID, reach)
		if err != nil {
			return err
		}
		return page.Redirect(c, views.BookingPath(b.ID), "Cancelled %s. Their slots are free for others.", models.Count(len(b.Occurrences), "occurrence"))
	}
	b, err := p.Bookings.Cancel(ctx, actor, before.ID)
	if err != nil {
		return err
	}
	message := "Cancelled. %s went back to %s, and the slot is free for others."
	if b.StartedAt != 0 {
		message = "Released. %s went back to %s, and Berth is stopping whatever runs there."
	}
	return page.Redirect(c, views.BookingPath(b.ID), message, views.CreditsText(before.Cost-b.Cost), b.Contract.Name)
}
