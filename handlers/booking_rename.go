package handlers

import (
	"context"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) rename(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	var name string
	err = r.Edit(ctx, p.ofBooking(actor, b.ID, views.NameValues), func(ctx context.Context) error {
		name = r.Text("name")
		if r.Err() != nil {
			return r.Err()
		}
		_, err := p.Bookings.Amend(ctx, actor, b.ID, models.Amendment{Name: &name, Reach: models.Reach(r.Text("scope"))})
		return err
	})
	if err != nil {
		return p.showAgain(c, b, r, err)
	}
	return page.Redirect(c, views.BookingPath(b.ID), "Renamed to “%s”.", name)
}
