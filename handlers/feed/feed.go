// Package feed serves calendar feeds, and single bookings, as iCalendar. It
// knows nothing of who may see what.
package feed

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"runtime/debug"
	"strings"

	ics "github.com/arran4/golang-ical"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/handlers/internal/stream"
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
	var contents *models.FeedContents
	err := stream.InTurn(c.Request().Context(), func() (err error) {
		contents, err = x.Feeds.Read(c.Request().Context(), strings.TrimSuffix(c.Param("file"), ".ics"))
		return err
	})
	if err != nil {
		return err
	}
	return x.send(c, contents.Version, icalendar.Subscription(x.PublicURL, contents))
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
	calendar := icalendar.Of(x.PublicURL, entry)
	return x.send(c, calendar.Serialize(), calendar)
}

// send serialises a calendar only if the reader lacks that version of it.
func (x Exports) send(c echo.Context, version string, calendar *ics.Calendar) error {
	tag := fmt.Sprintf(`"%.16x"`, sha256.Sum256([]byte(release()+x.PublicURL+version)))
	header := http.Header{"Etag": {tag}, "Cache-Control": {"private, no-cache"}, "X-Robots-Tag": {"noindex"}}
	if hasTag(c.Request(), tag) {
		maps.Copy(c.Response().Header(), header)
		return c.NoContent(http.StatusNotModified)
	}
	header.Set(echo.HeaderContentType, "text/calendar; charset=utf-8")
	if c.Request().Method == http.MethodHead {
		maps.Copy(c.Response().Header(), header)
		return c.NoContent(http.StatusOK)
	}
	return stream.Send(c.Request().Context(), c.Response(), header, func(w io.Writer) error { return calendar.SerializeTo(w, ics.WithNewLineWindows) })
}

// release is part of every tag, since another Berth may word the same bookings differently.
func release() string {
	build, _ := debug.ReadBuildInfo() // A program built with modules has it.
	return build.Main.Version
}

// hasTag compares weakly, since a proxy that compresses makes tags weak.
func hasTag(r *http.Request, tag string) bool {
	for known := range strings.SplitSeq(strings.Join(r.Header.Values("If-None-Match"), ","), ",") {
		known = strings.TrimPrefix(strings.TrimSpace(known), "W/")
		if known == tag || known == "*" {
			return true
		}
	}
	return false
}
