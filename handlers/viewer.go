package handlers

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/static"
	"github.com/berth-portal/berth/views"
)

// zoneCookie is set by static/js/page.js.
const zoneCookie = "berth_zone"

// viewers tells the views whom they render for.
type viewers struct {
	config Config
	assets *static.Assets
}

func (v viewers) attach(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !isAPI(c) {
			v.set(c)
		}
		return next(c)
	}
}

func (v viewers) set(c echo.Context) {
	r := c.Request()
	actor, secure := auth.Actor(r.Context()), strings.HasPrefix(v.config.PublicURL, "https:")
	c.SetRequest(r.WithContext(views.WithViewer(r.Context(), views.Viewer{
		Actor: actor, Secure: secure, Zone: zoneOf(actor, r, secure), Now: v.config.Now(), Path: r.URL.Path, Query: c.QueryParams(),
		ZoneAssumed: actor.Known() && actor.TimeZone == "" && r.Method == http.MethodGet,
		Unit:        v.config.Unit, AssetBase: v.assets.Base, Libraries: v.assets.Libraries, Demo: v.config.Demo,
		SettingUp: actor.IsOperator() && v.config.Unused != nil && v.config.Unused(r.Context()),
	})))
}

// zoneOf gives the zone that the person chose, else their browser's, else UTC.
func zoneOf(actor models.Actor, r *http.Request, secure bool) *time.Location {
	name := actor.TimeZone
	if cookie, err := r.Cookie(auth.CookieName(zoneCookie, secure)); err == nil && name == "" {
		name = cookie.Value
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return time.UTC
	}
	return zone
}

// caller gives the first two arguments of every service.
func caller(c echo.Context) (context.Context, models.Actor) {
	ctx := c.Request().Context()
	return ctx, auth.Actor(ctx)
}

// signedIn sends a stranger to sign in before a page reads anything of theirs.
func signedIn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if _, actor := caller(c); !actor.Known() {
			return models.ErrUnauthenticated
		}
		return next(c)
	}
}
