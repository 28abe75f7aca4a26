// Package handlers answers the portal's pages: each reads a request, calls a
// service and renders a view. It knows no rules and no queries. Each group of
// pages is a struct of the services that it needs, with a Mount method.
package handlers

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/static"
)

// maxBody is far above the largest form or API request, images aside.
const maxBody = "1MiB"

// Config is what every request passes through.
type Config struct {
	Log *slog.Logger
	Now func() models.Time
	// PublicURL is the portal's own origin, whatever Host a proxy passes on.
	PublicURL string
	// Identify finds who a request is from, for auth.Actor.
	Identify echo.MiddlewareFunc
	// Unused reports whether nothing has ever been booked. Left out, something has.
	Unused func(context.Context) bool
	// Unit, if set, gives what the federation calls its credits.
	Unit func() string
	// APIError answers for errors under /api, with a problem document.
	APIError echo.HTTPErrorHandler
	// Answered, if set, is told of each request.
	Answered func(method, route string, status int, took time.Duration)
	// RateLimit is requests a second for each person; 0 for no limit.
	RateLimit float64
	Demo      bool
}

// NewServer gives a server with the middleware, the error page and the static
// files, on which the groups of pages and the API are then mounted.
func NewServer(config Config) (*echo.Echo, error) {
	assets, err := static.Load()
	if err != nil {
		return nil, err
	}
	if !assets.Libraries {
		config.Log.Warn("built without the npm libraries: the calendar shows an agenda in place of its grid, and pages do not update by themselves; build with make to include them")
	}
	sameOrigin, err := refuseCrossOrigin(config.PublicURL)
	if err != nil {
		return nil, err
	}
	viewers := viewers{config, assets}

	e := echo.New()
	e.HideBanner, e.HidePort = true, true
	e.IPExtractor = echo.ExtractIPFromXFFHeader()
	e.HTTPErrorHandler = errorPages{config, viewers}.answer
	e.Use(
		nameRequests,
		logRequests(config),
		recoverPanics(),
		secureHeaders,
		sameOrigin,
		middleware.BodyLimitWithConfig(middleware.BodyLimitConfig{Limit: maxBody, Skipper: isUpload}),
		exceptAssets(config.Identify),
		patientWithUploads,
	)
	e.Use(adviseRetry)
	if config.RateLimit > 0 {
		e.Use(exceptAssets(limitRate(config.RateLimit)))
	}
	e.Use(exceptAssets(viewers.attach))

	e.GET(static.Prefix+"*", echo.WrapHandler(assets))
	e.GET("/favicon.ico", func(c echo.Context) error { return c.Redirect(http.StatusFound, assets.Base+"favicon.svg") })
	return e, nil
}
