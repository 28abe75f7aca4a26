package handlers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) previewCancel(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	reach := models.Reach(c.FormValue("scope"))
	cancellation, err := p.Bookings.PreviewCancel(ctx, actor, b.ID, reach)
	switch {
	case err != nil && !errors.As(err, new(models.Conflict)):
		return err
	case len(cancellation) == 0:
		return page.Redirect(c, views.BookingPath(b.ID), "%s", nothingToCancel(b, reach))
	case reach.Several():
		return page.Render(c, http.StatusOK, views.SeriesCancelPage(b, reach, cancellation))
	}
	choices, err := p.Agenda.Choices(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.BookingCancelPage(choices.Inventory, b, cancellation))
}

func nothingToCancel(b *models.Booking, reach models.Reach) string {
	switch {
	case reach.Several():
		return "Those occurrences are already over or cancelled, so there is nothing to cancel."
	case b.State == models.Cancelled || b.Outcome == models.Cancelled:
		return "This booking was already cancelled, so nothing more was done. Its history says by whom."
	}
	return "This booking is already over, so there is nothing to cancel."
}

func (p BookingPages) cancel(c echo.Context, before *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	reach := models.Reach(r.Text("scope"))
	shown := func(ctx context.Context) (url.Values, error) {
		return cancelValues(p.Bookings.PreviewCancel(ctx, actor, before.ID, reach))
	}
	var b *models.Booking
	err = r.Confirm(ctx, shown, func(ctx context.Context) (err error) {
		b, err = p.Bookings.CancelBecause(ctx, actor, before.ID, reach, r.Text("reason"))
		return err
	})
	if errors.Is(err, form.ErrStale) {
		return p.showStale(c, p.previewCancel)
	}
	if invalid, is := errors.AsType[models.Invalid](err); is && invalid.For("reason") != "" {
		again := views.BookingPath(before.ID) + "/cancel?" + url.Values{"scope": {string(reach)}}.Encode()
		return page.Redirect(c, again, "Nothing was cancelled: %s.", invalid.For("reason"))
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, views.BookingPath(cmp.Or(b.Inside, b.ID)), "%s", views.CancelledText(ctx, b.Contract.Name, b.Cancellation))
}

// cancelValues gives what a preview shows, or form.ErrStale if nothing is left to cancel.
func cancelValues(cancellation models.Cancellation, err error) (url.Values, error) {
	if errors.As(err, new(models.Conflict)) || err == nil && len(cancellation) == 0 {
		return nil, form.ErrStale
	}
	return views.CancelValues(cancellation), err
}
