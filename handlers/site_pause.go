package handlers

import (
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/views"
)

func (p InventoryPages) pauseSite(paused bool, outcome string) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := caller(c)
		if err := p.Reservations.Pause(ctx, actor, c.Param("name"), paused); err != nil {
			return err
		}
		return page.Redirect(c, views.SitePath(c.Param("name")), outcome, c.Param("name"))
	}
}
