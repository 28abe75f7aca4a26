package handlers

import (
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) freeze(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	b, err := p.Bookings.Amend(ctx, actor, b.ID, models.Amendment{Freeze: true})
	if err != nil {
		return err
	}
	return page.Redirect(c, views.BookingPath(b.ID), "Frozen at %s. Berth will not move it.", views.SpanText(ctx, b.Span))
}
