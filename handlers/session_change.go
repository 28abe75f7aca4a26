package handlers

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) resize(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	stored := func(ctx context.Context) (url.Values, error) {
		current, err := p.Bookings.Get(ctx, actor, b.ID)
		if err != nil {
			return nil, err
		}
		session, err := p.Sessions.Session(ctx, actor, current)
		return views.WorkersValues(session), err
	}
	var workers int
	var resized *models.Booking
	err = r.Edit(ctx, stored, func(ctx context.Context) (err error) {
		r.Require("workers")
		workers = r.Int("workers")
		if r.Err() != nil && b.ChangeableBy(actor) {
			return r.Err()
		}
		resized, err = p.Bookings.Resize(ctx, actor, b.ID, workers)
		return err
	})
	if err != nil {
		return p.showAgain(c, b, r, err)
	}
	if resized.Cost > b.Cost {
		return page.Redirect(c, views.BookingPath(b.ID), "The new workers are starting, with %s more set aside.", views.CreditsText(ctx, resized.Cost-b.Cost))
	}
	return page.Redirect(c, views.BookingPath(b.ID), "The session will have %s. Any that go are paid for until they have stopped.", models.Count(workers, "worker"))
}

func (p BookingPages) letConnect(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	person, _ := models.ParseID(r.Text("person")) // What names nobody is refused by the service.
	added := !r.Checked("remove")
	if err := p.Sessions.LetConnect(ctx, actor, b.ID, person, added); err != nil {
		return p.showAgain(c, b, r, err)
	}
	if added {
		return page.Redirect(c, views.BookingPath(b.ID), "They can now connect, from this page.")
	}
	return page.Redirect(c, views.BookingPath(b.ID), "They can no longer connect through Berth. Credentials that they have copied, and anything that they have left running, work until the session ends.")
}

func (p BookingPages) keep(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	if err := p.Sessions.Keep(ctx, actor, b.ID); err != nil {
		return err
	}
	return page.Redirect(c, views.BookingPath(b.ID), "It is kept. If it stays unused, you will be warned again.")
}

// showAgain gives the booking's page with a form that came back.
func (p BookingPages) showAgain(c echo.Context, b *models.Booking, r *form.Reader, answer error) error {
	refusal, refused := errors.AsType[*models.Refusal](answer)
	if !refused && !r.Rejected(answer) {
		return answer
	}
	details, err := p.details(c, b)
	if err != nil {
		return err
	}
	maps.Copy(details.Form.Values, r.Values)
	details.Form.Invalid = r.Invalid
	if refused {
		details.Shortages = refusal.Shortages
	}
	if errors.Is(answer, form.ErrStale) {
		return page.Render(c, http.StatusConflict, views.BookingPage(details))
	}
	return page.Render(c, answerStatus(c, r, refused), views.BookingPage(details))
}
