package handlers

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"regexp"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/handlers/internal/stream"
)

type requestIDKey struct{}

// plainID is what a proxy's id must look like, since anyone can send one.
var plainID = regexp.MustCompile(`^[\w-]{8,64}$`)

// RequestID gives the id of the request that a context belongs to, or "".
func RequestID(ctx context.Context) string {
	id, _ := ctx.Value(requestIDKey{}).(string)
	return id
}

// nameRequests keeps a proxy's id, so that its log and ours can be joined, and otherwise makes one.
func nameRequests(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		id := r.Header.Get(echo.HeaderXRequestID)
		if !plainID.MatchString(id) {
			id = rand.Text()[:16]
		}
		c.Response().Header().Set(echo.HeaderXRequestID, id)
		c.SetRequest(r.WithContext(context.WithValue(r.Context(), requestIDKey{}, id)))
		return next(c)
	}
}

// logRequests names the route, never the address: queries and feeds' paths hold secrets.
func logRequests(config Config) echo.MiddlewareFunc {
	return middleware.RequestLoggerWithConfig(middleware.RequestLoggerConfig{
		Skipper: isAsset, HandleError: true, LogStatus: true, LogLatency: true, LogError: true,
		LogValuesFunc: func(c echo.Context, v middleware.RequestLoggerValues) error {
			r, level := c.Request(), slog.LevelInfo
			if isProbe(c) && v.Status == http.StatusOK {
				level = slog.LevelDebug
			}
			if errors.Is(v.Error, stream.ErrBrokenOff) && !errors.Is(v.Error, context.Canceled) {
				config.Log.ErrorContext(r.Context(), "request failed", "method", r.Method, "route", c.Path(), "error", v.Error)
			}
			config.Log.Log(r.Context(), level, "request", "method", r.Method[:min(len(r.Method), 16)], "route", c.Path(),
				"status", v.Status, "took", v.Latency, "person", int64(auth.Actor(r.Context()).ID))
			if config.Answered != nil && !isProbe(c) {
				config.Answered(r.Method, c.Path(), v.Status, v.Latency)
			}
			return nil
		},
	})
}

func isProbe(c echo.Context) bool { return c.Path() == "/healthz" || c.Path() == "/readyz" }
