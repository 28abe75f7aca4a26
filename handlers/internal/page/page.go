// Package page sends pages and redirects, and carries a message from one
// request to the next. It knows nothing of any one page.
package page

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/views"
)

const (
	flashCookie = "berth_flash"
	// maxFlash keeps the cookie, once escaped, within what browsers store.
	maxFlash = 1200
)

// Render sends a whole page, with the message that Redirect left for it, or else the table of it that the address asks for.
func Render(c echo.Context, status int, page templ.Component) error {
	viewer := *views.ViewerOf(c.Request().Context())
	if name := viewer.Query.Get(views.ExportParam); name != "" && status == http.StatusOK {
		return exportFrom(c, page, name)
	}
	if viewer.Stale {
		status = http.StatusConflict
	}
	if cookie, err := c.Cookie(auth.CookieName(flashCookie, viewer.Secure)); err == nil {
		viewer.Flash, _ = url.QueryUnescape(cookie.Value) // What cannot be read is not shown.
		setFlash(c, "", -1)
	}
	c.SetRequest(c.Request().WithContext(views.WithViewer(c.Request().Context(), viewer)))
	return Fragment(c, status, page)
}

// Stale marks the page that is rendered next as the answer to a form that was out of date.
func Stale(c echo.Context) { views.ViewerOf(c.Request().Context()).Stale = true }

// Fragment sends part of a page to a script. Nothing is sent if rendering fails.
func Fragment(c echo.Context, status int, fragment templ.Component) error {
	body := templ.GetBuffer()
	defer templ.ReleaseBuffer(body)
	if err := fragment.Render(c.Request().Context(), body); err != nil {
		return err
	}
	c.Response().Header().Set("Cache-Control", "no-store")
	return c.HTMLBlob(status, addKeys(body.Bytes(), views.ViewerOf(c.Request().Context()).Now))
}

// Redirect ends an action at another page, which will say what happened.
func Redirect(c echo.Context, address, format string, args ...any) error {
	Flash(c, format, args...)
	return c.Redirect(http.StatusSeeOther, address)
}

// Flash leaves a message for the next whole page.
func Flash(c echo.Context, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if len(message) > maxFlash {
		message = strings.ToValidUTF8(message[:maxFlash], "") + "…"
	}
	setFlash(c, url.QueryEscape(message), 60)
}

func setFlash(c echo.Context, value string, seconds int) {
	secure := views.ViewerOf(c.Request().Context()).Secure
	c.SetCookie(&http.Cookie{
		Name: auth.CookieName(flashCookie, secure), Value: value, Path: "/", Secure: secure, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}
