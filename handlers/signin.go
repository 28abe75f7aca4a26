package handlers

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/views"
)

// SignIn is the pages that lead into the portal and out of it.
type SignIn struct {
	Flow *auth.Flow
	Log  *slog.Logger
	// Accounts are the demo's, each one click away.
	Accounts []display.DemoAccount
}

// Mount adds the routes.
func (h SignIn) Mount(e *echo.Echo) {
	e.GET("/sign-in", h.show)
	e.GET(auth.StartPath, h.start)
	e.GET(auth.CallbackPath, h.finish)
	e.POST("/sign-out", h.signOut)
}

func (h SignIn) show(c echo.Context) error {
	next := auth.LocalPath(c.QueryParam("next"))
	// The demo keeps the page open, for switching between its accounts.
	if _, actor := caller(c); actor.Known() && h.Accounts == nil {
		return c.Redirect(http.StatusSeeOther, next)
	}
	return h.render(c, http.StatusOK, next, "")
}

func (h SignIn) render(c echo.Context, status int, next, problem string) error {
	view := views.SignIn{Problem: problem, Accounts: h.Accounts, RedirectURL: h.Flow.RedirectURL()}
	if h.Flow.Configured() {
		view.Link = func(account string) string { return h.Flow.StartURL(next, account) }
	}
	return page.Render(c, status, views.SignInPage(view))
}

func (h SignIn) start(c echo.Context) error {
	if !h.Flow.Configured() {
		return c.Redirect(http.StatusSeeOther, "/sign-in")
	}
	return h.explain(c, h.Flow.Start(c))
}

func (h SignIn) finish(c echo.Context) error {
	next, warnings, err := h.Flow.Finish(c)
	if err != nil {
		return h.explain(c, err)
	}
	if warnings != nil {
		return page.Render(c, http.StatusOK, views.SignInWarningsPage(warnings, next))
	}
	return c.Redirect(http.StatusSeeOther, next)
}

// explain answers a failed sign-in with the page from which to try again.
func (h SignIn) explain(c echo.Context, err error) error {
	failure, ok := errors.AsType[*auth.Failure](err)
	if !ok {
		return err
	}
	if failure.Cause != nil {
		h.Log.WarnContext(c.Request().Context(), "sign-in failed", "error", failure.Cause)
	}
	return h.render(c, failure.Status, failure.Next, failure.Message)
}

func (h SignIn) signOut(c echo.Context) error {
	if err := h.Flow.SignOut(c); err != nil {
		return err
	}
	return page.Redirect(c, "/sign-in", "You have signed out.")
}
