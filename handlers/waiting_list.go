package handlers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) mountWaitingList(e *echo.Echo) {
	e.GET(views.WaitingListPath, p.listWaits, signedIn)
	e.POST(views.WaitingListPath, p.joinWaitingList, signedIn)
	e.POST(views.WaitingListPath+"/:wait/book", p.bookWait, signedIn)
	e.POST(views.WaitingListPath+"/:wait/withdraw", p.withdrawWait, signedIn)
}

// offerWait gives the form that puts a refused request on the list, or nil if waiting would not help.
func (p BookingPages) offerWait(ctx context.Context, actor models.Actor, req models.Request) (*views.WaitOffer, error) {
	req.MaxCost = nil
	w, err := p.Waitlist.QuoteWait(ctx, actor, models.Wait{Request: req})
	if errors.As(err, new(models.Invalid)) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &views.WaitOffer{Wait: *w, Fields: requestValues(req)}, nil
}

func (p BookingPages) joinWaitingList(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	f := readRequest(r, views.ViewerOf(ctx).Now)
	w := &models.Wait{Request: f.request, Automatic: r.Checked("automatic"), Expires: r.Time("expires")}
	answer := f.Err()
	if answer == nil {
		w, answer = p.Waitlist.Wait(ctx, actor, *w)
	}
	if answer == nil && w.Automatic {
		return page.Redirect(c, views.WaitingListPath, "You are on the list. If there is room before %s, Berth books it for up to %s.",
			views.TimeText(ctx, w.Expires), views.CreditsText(ctx, *w.Request.MaxCost))
	}
	if answer == nil {
		return page.Redirect(c, views.WaitingListPath, "You are on the list. Berth tells you if there is room before %s.", views.TimeText(ctx, w.Expires))
	}
	view, err := p.choices(ctx, actor)
	if err != nil {
		return err
	}
	if !f.rejected(answer) && !f.Rejected(answer) {
		return p.renderForm(c, view, f, nil, answer)
	}
	return p.renderWaitAgain(c, view, f)
}

// renderWaitAgain shows the refusal that led to the waiting list's form, and that form with what was typed in it.
func (p BookingPages) renderWaitAgain(c echo.Context, view views.Book, f *requestForm) error {
	ctx, actor := caller(c)
	terms := views.Form{Values: url.Values{"max_cost": f.Values["max_cost"], "expires": f.Values["expires"]}, Invalid: f.Invalid, Notes: f.Notes}
	request := form.New(f.Values, f.Zone())
	request.Values.Del("max_cost")
	asked := readRequest(request, views.ViewerOf(ctx).Now)
	offers, answer := p.offers(ctx, actor, asked.request)
	view.WaitTerms = terms
	return p.renderForm(c, view, asked, offers, answer)
}

func (p BookingPages) listWaits(c echo.Context) error {
	ctx, actor := caller(c)
	waits, err := p.Waitlist.Waits(ctx, actor)
	if err != nil {
		return err
	}
	choices, err := p.Agenda.Choices(ctx, actor)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.WaitingListPage(choices.Inventory, waits))
}

func (p BookingPages) bookWait(c echo.Context) error {
	id, err := models.ParseID(c.Param("wait"))
	if err != nil {
		return err
	}
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	shown := func(ctx context.Context) (url.Values, error) {
		waits, err := p.Waitlist.Waits(ctx, actor)
		if i := slices.IndexFunc(waits, func(w models.Wait) bool { return w.ID == id }); i >= 0 {
			return views.WaitValues(waits[i]), nil
		}
		return nil, cmp.Or(err, models.ErrNotFound)
	}
	var b *models.Booking
	err = r.Confirm(ctx, shown, func(ctx context.Context) (err error) {
		b, err = p.Waitlist.BookWait(ctx, actor, id)
		return err
	})
	if errors.Is(err, form.ErrStale) {
		page.Stale(c)
		return p.listWaits(c)
	}
	if err != nil {
		return err
	}
	return showBooked(c, b)
}

func (p BookingPages) withdrawWait(c echo.Context) error {
	id, err := models.ParseID(c.Param("wait"))
	if err != nil {
		return err
	}
	ctx, actor := caller(c)
	w, err := p.Waitlist.WithdrawWait(ctx, actor, id)
	if err != nil {
		return err
	}
	return page.Redirect(c, views.WaitingListPath, "You are no longer waiting for “%s”.", w.Request.Name)
}
