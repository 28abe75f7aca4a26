package handlers

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (h Members) showLog(c echo.Context) error {
	ctx, actor := caller(c)
	communities, err := h.Access.Communities(ctx, actor)
	if err != nil {
		return err
	}
	communities = slices.DeleteFunc(communities, func(c models.Community) bool { return !actor.Administers(c.ID) })
	filter := models.LogFilter{
		Communities: communityAsked(c, communities),
		ByPeople:    eitherAsked(c, "by", "people", "Berth"),
		OfBookings:  eitherAsked(c, "about", "bookings", "other things"),
	}
	if filter.During, err = daysAsked(c); err != nil {
		return err
	}
	find := func(search models.Search) ([]models.LogLine, error) { return h.Access.Log(ctx, actor, filter, search) }
	if page.Exporting(c) {
		return page.ExportByID(c, find, func(line *models.LogLine) models.ID { return line.ID }, views.LogExtract)
	}
	lines, err := find(views.SearchOf(ctx))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.LogPage(lines, communities))
}
