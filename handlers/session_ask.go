package handlers

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// askSession is the short form for a session. It always has an answer, so that starting one is a single click.
func (p BookingPages) askSession(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	view, err := p.choices(ctx, actor)
	if err != nil {
		return err
	}
	if len(view.Applications) == 0 || actor.Communities() == nil {
		return page.Render(c, http.StatusOK, views.SessionPage(view))
	}
	setDefaults(r, map[string]string{"application": view.Applications[0].Name, "count": "4", "take": takeShared})
	view.Script = fillFromScript(r)
	fillDefaults(r, view)
	now := views.ViewerOf(ctx).Now
	f := readRequest(r, now)
	if f.request.Start == 0 && !f.request.Queued {
		f.request.Start = now
	}
	if f.Err() == nil {
		offer, err := p.Bookings.Quote(ctx, actor, f.request)
		if refusal, refused := errors.AsType[*models.Refusal](err); refused {
			view.Refused, view.Shortages, view.Offers = true, refusal.Shortages, offerFormsOf(refusal.Alternatives)
		} else if err == nil {
			view.Offers = offerFormsOf([]models.Offer{*offer})
		} else if !f.rejected(err) {
			return err
		}
	}
	view.Form = f.Form
	if err := p.offerQueue(ctx, actor, f.request, &view); err != nil {
		return err
	}
	if c.Request().Header.Get("HX-Request") != "" {
		return page.Fragment(c, http.StatusOK, views.SessionNews(view))
	}
	return page.Render(c, http.StatusOK, views.SessionPage(view))
}
