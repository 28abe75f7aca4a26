package handlers

import (
	"context"
	"errors"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) freeze(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	err = r.Confirm(ctx, p.ofBooking(actor, b.ID, views.TimeValues), func(ctx context.Context) error {
		_, err := p.Bookings.Amend(ctx, actor, b.ID, models.Amendment{Freeze: true})
		return err
	})
	if errors.Is(err, form.ErrStale) {
		return p.showStale(c, p.show)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, views.BookingPath(b.ID), "Frozen at %s. Berth will not move it.", views.SpanText(ctx, b.Span))
}
