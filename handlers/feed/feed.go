// Package feed serves calendar feeds, and single bookings, as iCalendar. It
// knows nothing of who may see what.
package feed

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/formats/icalendar"
)

// robots must allow the feeds, since hosted calendars obey it.
const robots = "User-agent: *\nAllow: " + models.FeedPath + "\nDisallow: /\n"

// Exports serves bookings to calendar apps.
type Exports struct {
	Feeds     *feeds.Service
	PublicURL string
}

// Mount adds the routes. The request log names routes and not paths, which keeps the secrets out of it.
func (x Exports) Mount(e *echo.Echo) {
	e.Match([]string{http.MethodGet, http.MethodHead}, models.FeedPath+":file", x.feed)
	e.GET("/bookings/:id/calendar.ics", x.booking)
	e.GET("/robots.txt", func(c echo.Context) error { return c.String(http.StatusOK, robots) })
}

func (x Exports) feed(c echo.Context) error {
	contents, err := x.Feeds.Read(c.Request().Context(), strings.TrimSuffix(c.Param("file"), ".ics"))
	if err != nil {
		return err
	}
	return send(c, icalendar.Subscription(x.PublicURL, contents))
}

func (x Exports) booking(c echo.Context) error {
	ctx := c.Request().Context()
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	entry, err := x.Feeds.Booking(ctx, auth.Actor(ctx), id)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="booking-%s.ics"`, id))
	return send(c, icalendar.Of(x.PublicURL, entry))
}

func send(c echo.Context, calendar *ics.Calendar) error {
	var body bytes.Buffer
	if err := calendar.SerializeTo(&body, ics.WithNewLineWindows); err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/calendar; charset=utf-8")
	header.Set("ETag", fmt.Sprintf(`"%.16x"`, sha256.Sum256(body.Bytes())))
	header.Set(echo.HeaderCacheControl, "private, no-cache")
	header.Set("X-Robots-Tag", "noindex")
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, bytes.NewReader(body.Bytes()))
	return nil
}
