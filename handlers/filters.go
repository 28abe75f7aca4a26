package handlers

import (
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// siteAsked gives the site that a list is narrowed to, or 0.
func siteAsked(c echo.Context, inv *models.Inventory) (models.ID, error) {
	name := c.QueryParam("site")
	if site := inv.SiteNamed(name); site != nil {
		return site.ID, nil
	}
	if name != "" {
		return 0, models.InvalidField("site", "there is no site called %q; choose one from the list", name)
	}
	return 0, nil
}

// communityAsked gives nil unless a list is narrowed to a community. One that is not among these selects nothing.
func communityAsked(c echo.Context, among []models.Community) []models.ID {
	name := c.QueryParam("community")
	if name == "" {
		return nil
	}
	if i := slices.IndexFunc(among, func(c models.Community) bool { return c.Name == name }); i >= 0 {
		return []models.ID{among[i].ID}
	}
	return []models.ID{}
}

// daysAsked gives the whole days, in the viewer's zone, that a list is narrowed to. Either end may be open.
func daysAsked(c echo.Context) (span models.Span, err error) {
	midnight := func(name string, daysLater int) (models.Time, error) {
		if c.QueryParam(name) == "" {
			return 0, nil
		}
		day, err := time.ParseInLocation(time.DateOnly, c.QueryParam(name), views.ViewerOf(c.Request().Context()).Zone)
		if err != nil {
			return 0, models.InvalidField(name, "write “%s” as a date, such as 2027-03-22", name)
		}
		return models.TimeOf(day.AddDate(0, 0, daysLater)), nil
	}
	if span.Start, err = midnight("from", 0); err == nil {
		span.End, err = midnight("to", 1)
	}
	return span, err
}

// eitherAsked gives nil unless a filter has one of its two values.
func eitherAsked(c echo.Context, name, yes, no string) *bool {
	if value := c.QueryParam(name); value == yes || value == no {
		return new(value == yes)
	}
	return nil
}
