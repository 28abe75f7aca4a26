package handlers

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// errorPages answers for every error that a handler returns.
type errorPages struct {
	config  Config
	viewers viewers
}

func (p errorPages) answer(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	status := statusOf(err)
	if status == http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		p.config.Log.ErrorContext(c.Request().Context(), "request failed", "method", c.Request().Method, "route", c.Path(), "error", err)
	}
	if isAPI(c) && p.config.APIError != nil {
		p.config.APIError(err, c)
		return
	}
	if err := p.render(c, status, err); err != nil {
		p.config.Log.DebugContext(c.Request().Context(), "the error page was not delivered", "error", err)
	}
}

func (p errorPages) render(c echo.Context, status int, err error) error {
	if status == http.StatusUnauthorized {
		return sendToSignIn(c)
	}
	p.viewers.set(c) // The error may have come before the middleware that does this.
	return page.Render(c, status, views.ErrorPage(explain(c.Request().Context(), status, err)))
}

func isAPI(c echo.Context) bool { return strings.HasPrefix(c.Request().URL.Path, "/api/") }

// sendToSignIn leads back to the page that was asked for, or to the one that held the form or script.
func sendToSignIn(c echo.Context) error {
	r := c.Request()
	next, fromScript := r.URL, r.Header.Get("HX-Request") != ""
	if r.Method != http.MethodGet || fromScript {
		var err error
		if next, err = url.Parse(r.Referer()); err != nil {
			next = &url.URL{}
		}
	}
	address := "/sign-in?" + url.Values{"next": {next.RequestURI()}}.Encode()
	if fromScript {
		c.Response().Header().Set("HX-Redirect", address)
		return c.NoContent(http.StatusUnauthorized)
	}
	return c.Redirect(http.StatusSeeOther, address)
}

func statusOf(err error) int {
	if known, ok := errors.AsType[*echo.HTTPError](err); ok {
		return known.Code
	}
	switch {
	case errors.Is(err, models.ErrUnauthenticated):
		return http.StatusUnauthorized
	case errors.Is(err, models.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, models.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, models.ErrBusy):
		return http.StatusTooManyRequests
	case errors.As(err, new(models.NoAnswer)):
		return http.StatusServiceUnavailable
	case errors.As(err, new(models.Invalid)):
		return http.StatusUnprocessableEntity
	case errors.As(err, new(models.Conflict)), errors.As(err, new(*models.Refusal)):
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}

// explain shows an error's own text only where it was written for people.
func explain(ctx context.Context, status int, err error) (title, advice string) {
	if known, ok := errors.AsType[*echo.HTTPError](err); ok && status != http.StatusInternalServerError {
		if message, ok := known.Message.(string); ok && message != http.StatusText(status) {
			return "That did not work", views.Sentence(message)
		}
	}
	switch status {
	case http.StatusForbidden:
		return "This needs another role", "Your roles do not allow it. An admin of your community, or an operator, can help."
	case http.StatusNotFound:
		return "There is nothing here", "The address may be mistyped, or what it names may be gone or belong to another community."
	case http.StatusConflict, http.StatusUnprocessableEntity, http.StatusTooManyRequests:
		return "Nothing was changed", views.ProblemText(ctx, err.Error())
	case http.StatusServiceUnavailable:
		return "The site cannot be reached", views.ProblemText(ctx, err.Error())
	case http.StatusRequestEntityTooLarge:
		return "That is too large", "A request may hold up to " + maxBody + ". Nothing was changed."
	}
	if status < http.StatusInternalServerError {
		return "That request could not be read", "Go back, reload the page and try again."
	}
	return "Something went wrong", "The fault is Berth's, and is in its log as request " + RequestID(ctx) + ". Try again, and tell an operator if it goes on."
}
