package handlers

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"golang.org/x/time/rate"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/static"
)

// Browsers apply form-action to redirects too, so the way to an identity provider must be a link.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func recoverPanics() echo.MiddlewareFunc {
	return middleware.RecoverWithConfig(middleware.RecoverConfig{
		DisableStackAll: true,
		LogErrorFunc: func(_ echo.Context, err error, stack []byte) error {
			return fmt.Errorf("panic: %w\n%s", err, stack)
		},
	})
}

func secureHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return middleware.SecureWithConfig(middleware.SecureConfig{
		ContentSecurityPolicy: contentPolicy,
		ContentTypeNosniff:    "nosniff",
		XFrameOptions:         "DENY",
		ReferrerPolicy:        "same-origin",
		HSTSMaxAge:            365 * 24 * 60 * 60,
		HSTSExcludeSubdomains: true,
	})(func(c echo.Context) error {
		// A session's page may be on a sibling host, from which the browser sends the portal's cookies.
		c.Response().Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		return next(c)
	})
}

func refuseCrossOrigin(publicURL string) (echo.MiddlewareFunc, error) {
	protection := http.NewCrossOriginProtection()
	public, err := url.Parse(publicURL)
	if err == nil && public.Host != "" {
		err = protection.AddTrustedOrigin(public.Scheme + "://" + public.Host)
	}
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if err := protection.Check(c.Request()); err != nil {
				return echo.NewHTTPError(http.StatusForbidden, "this request came from another site's page")
			}
			return next(c)
		}
	}, err
}

// limitRate counts by person, and strangers by address. It allows a burst of two seconds' worth.
func limitRate(perSecond float64) echo.MiddlewareFunc {
	return middleware.RateLimiterWithConfig(middleware.RateLimiterConfig{
		Skipper: isProbe,
		Store: middleware.NewRateLimiterMemoryStoreWithConfig(middleware.RateLimiterMemoryStoreConfig{
			Rate: rate.Limit(perSecond), Burst: int(math.Ceil(2 * perSecond)),
		}),
		IdentifierExtractor: func(c echo.Context) (string, error) {
			if actor := auth.Actor(c.Request().Context()); actor.Known() {
				return actor.ID.String(), nil
			}
			return c.RealIP(), nil
		},
		DenyHandler: func(c echo.Context, _ string, _ error) error {
			c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(int(math.Ceil(1/perSecond))))
			return echo.NewHTTPError(http.StatusTooManyRequests, "too many requests; wait a moment and try again")
		},
	})
}

func isAsset(c echo.Context) bool { return c.Path() == static.Prefix+"*" }

// exceptAssets spares static files the cost of a middleware.
func exceptAssets(wrap echo.MiddlewareFunc) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		wrapped := wrap(next)
		return func(c echo.Context) error {
			if isAsset(c) {
				return next(c)
			}
			return wrapped(c)
		}
	}
}

// adviseRetry tells whoever has too many requests waiting when to try again.
func adviseRetry(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		response := c.Response()
		response.Before(func() {
			if response.Status == http.StatusTooManyRequests && response.Header().Get(echo.HeaderRetryAfter) == "" {
				response.Header().Set(echo.HeaderRetryAfter, "1")
			}
		})
		return next(c)
	}
}
