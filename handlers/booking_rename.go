package handlers

import (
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
	name := r.Text("name")
	if err = r.Err(); err == nil {
		_, err = p.Bookings.Amend(ctx, actor, b.ID, models.Amendment{Name: &name, Reach: models.Reach(r.Text("scope"))})
	}
	if err == nil {
		return page.Redirect(c, views.BookingPath(b.ID), "Renamed to “%s”.", name)
	}
	return p.showAgain(c, b, r, err)
}
