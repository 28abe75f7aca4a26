package proxy

import (
	"context"
	"errors"
	"net/http"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/links"
	"github.com/berth-portal/berth/views"
)

var (
	errForeign     = errors.New("the request came from another origin's page")
	errUnreachable = errors.New("the application does not answer")
)

// explain answers with a page of Berth's own, which says what is the matter and leads back to the portal.
func (p *Proxy) explain(w http.ResponseWriter, r *http.Request, host links.Host, err error) {
	booking, name := host.Link()
	open := views.LinkProblem{Address: p.portal + models.LinkPath(booking, name), Action: "Open it through Berth"}
	problem := views.LinkProblem{Address: p.portal + views.BookingPath(booking), Action: "Go to its booking"}
	status := http.StatusForbidden
	switch {
	case errors.Is(err, errForeign):
		problem.Title, problem.Advice = "That request came from another site's page", "A session takes requests only from its own pages."
	case errors.Is(err, links.ErrTicket):
		problem = open
		problem.Title, problem.Advice = "This address no longer works", "It opens the session once, within two minutes."
	case errors.Is(err, models.ErrUnauthenticated):
		problem = open
		problem.Title, problem.Advice = "This browser is not signed in to the session", "Berth lets in the session's owner, and those whom they have added."
	case errors.Is(err, models.ErrForbidden):
		problem.Title, problem.Advice = "You can no longer use this session", "Its owner has taken you off it, or you have left its community."
	case errors.Is(err, links.ErrOver):
		status, problem.Title, problem.Advice = http.StatusGone, "This session is over", "Its booking has its files and its log, and can run it again."
	case errors.Is(err, links.ErrNotReady):
		status, problem = http.StatusServiceUnavailable, open
		problem.Title, problem.Advice = "This session is still starting", "Berth will open it as soon as it is ready."
	case errors.Is(err, models.ErrBusy):
		status, problem.Title, problem.Advice = http.StatusTooManyRequests, "You have too many connections open", "Close some tabs, and reload this page."
	case errors.Is(err, errUnreachable):
		status, problem.Title = http.StatusBadGateway, "This session cannot be reached"
		problem.Advice = "It is running, but its application does not answer the portal. Reload this page in a moment. If that goes on, tell an operator: the portal's log says why."
	default:
		if !errors.Is(err, context.Canceled) {
			p.log.ErrorContext(r.Context(), "request failed", "method", r.Method, "route", "session", "error", err)
		}
		status, problem.Title, problem.Advice = http.StatusServiceUnavailable, "Berth cannot check who you are just now", "The session goes on. Reload this page in a moment."
	}
	if booking == 0 {
		status, problem = http.StatusNotFound, views.LinkProblem{Title: "There is no session here", Address: p.portal + "/", Action: "Go to Berth"}
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	isolate(header)
	w.WriteHeader(status)
	_ = views.LinkProblemPage(problem).Render(context.WithoutCancel(r.Context()), w) // It fails only if the caller has gone.
}
