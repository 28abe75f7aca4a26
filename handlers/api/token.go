package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models"
)

// Identify is middleware that knows a request to the API by its bearer token
// alone, and leaves every other request to pages.
func (a API) Identify(pages echo.MiddlewareFunc) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		page := pages(next)
		return func(c echo.Context) error {
			r := c.Request()
			if !strings.HasPrefix(r.URL.Path, "/api/") {
				return page(c)
			}
			c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
			scheme, token, _ := strings.Cut(r.Header.Get(echo.HeaderAuthorization), " ")
			if !strings.EqualFold(scheme, "Bearer") {
				return next(c)
			}
			// A wrong token goes on as a stranger, so that the rate limit counts it.
			actor, err := a.Access.Authenticate(r.Context(), models.Token, strings.TrimSpace(token))
			if err != nil && !errors.Is(err, models.ErrUnauthenticated) {
				return err
			}
			c.SetRequest(r.WithContext(auth.WithActor(r.Context(), actor)))
			return next(c)
		}
	}
}

// requireToken turns a stranger away before their request is read.
func (r router) requireToken(ctx huma.Context, next func(huma.Context)) {
	if auth.Actor(ctx.Context()).Known() {
		next(ctx)
		return
	}
	ctx.SetHeader(echo.HeaderWWWAuthenticate, `Bearer realm="Berth"`)
	_ = huma.WriteErr(r.API, ctx, http.StatusUnauthorized, needToken) // It fails only if the caller has gone.
}

const harmless = "harmless"

// changesNothing opens an operation that is no GET to read-only tokens.
func changesNothing(op *huma.Operation) { op.Metadata = map[string]any{harmless: true} }

// admitToken keeps a read-only token from every operation that is not known to change nothing.
func admitToken(actor models.Actor, op *huma.Operation, in any) error {
	trial, canBeTried := in.(interface{ isDryRun() bool })
	if op.Method == http.MethodGet || op.Metadata[harmless] != nil || canBeTried && trial.isDryRun() {
		return nil
	}
	return actor.MayAct()
}
