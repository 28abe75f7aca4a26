package handlers

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/links"
	"github.com/berth-portal/berth/views"
)

// open leads into one of a session's links. It is no form, since the content policy keeps those from being redirected to another origin.
func (p BookingPages) open(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	if c.Request().Header.Get("HX-Request") != "" {
		if c.QueryParam("state") != string(b.State) {
			c.Response().Header().Set("HX-Refresh", "true")
		}
		return c.NoContent(http.StatusNoContent)
	}
	address, err := p.Links.Ticket(ctx, actor, b.ID, c.Param("link"))
	switch {
	case errors.Is(err, links.ErrNotReady):
		return page.Render(c, http.StatusOK, views.LinkWaitPage(b, c.Param("link")))
	case errors.Is(err, links.ErrOver):
		return page.Render(c, http.StatusGone, views.LinkOverPage(b))
	case err != nil:
		return err
	}
	c.Response().Header().Set("Cache-Control", "no-store")
	return c.Redirect(http.StatusSeeOther, address)
}
