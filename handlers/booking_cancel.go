package handlers

import (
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
	if reach := models.Reach(c.FormValue("scope")); reach.Several() {
		bookings, refund, err := p.Bookings.SeriesRefund(ctx, actor, b.ID, reach)
		if err != nil {
			return err
		}
		if bookings == 0 {
			return page.Redirect(c, views.BookingPath(b.ID), "Those occurrences are already over or cancelled, so there is nothing to cancel.")
		}
		return page.Render(c, http.StatusOK, views.SeriesCancelPage(b, reach, bookings, refund))
	}
	refund, err := p.Bookings.Refund(ctx, actor, b.ID)
	if err != nil {
		return err
	}
	if b.State == models.Cancelled {
		return page.Redirect(c, views.BookingPath(b.ID), "This booking was already cancelled, so nothing more was done. Its history says by whom.")
	}
	if b.State.Final() || b.State == models.Ending {
		return page.Redirect(c, views.BookingPath(b.ID), "This booking is already over, so there is nothing to cancel.")
	}
	catalogue, err := p.Agenda.Catalogue(caller(c))
	if err != nil {
		return err
	}
	neighbours, err := p.Bookings.Neighbours(ctx, actor, b)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.BookingCancelPage(catalogue.Inventory, b, refund, neighbours.After))
}

func (p BookingPages) cancel(c echo.Context, before *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	reach := models.Reach(r.Text("scope"))
	shown := func(ctx context.Context) (url.Values, error) { return p.cancelValues(ctx, actor, before.ID, reach) }
	var b *models.Booking
	err = r.Confirm(ctx, shown, func(ctx context.Context) (err error) {
		if reach.Several() {
			b, err = p.Bookings.CancelSeries(ctx, actor, before.ID, reach)
		} else {
			b, err = p.Bookings.Cancel(ctx, actor, before.ID)
		}
		return err
	})
	switch {
	case errors.Is(err, form.ErrStale):
		return p.showStale(c, p.previewCancel)
	case err != nil:
		return err
	case reach.Several():
		return page.Redirect(c, views.BookingPath(b.ID), "Cancelled %s. Their slots are free for others.", models.Count(len(b.Occurrences), "occurrence"))
	}
	message := "Cancelled. %s went back to %s, and the slot is free for others."
	if b.StartedAt != 0 {
		message = "Released. %s went back to %s, and Berth is stopping whatever runs there."
	}
	return page.Redirect(c, views.BookingPath(b.ID), message, views.CreditsText(before.Cost-b.Cost), b.Contract.Name)
}

// cancelValues reads what the preview would show now. It gives form.ErrStale if nothing is left to cancel.
func (p BookingPages) cancelValues(ctx context.Context, actor models.Actor, id models.ID, reach models.Reach) (url.Values, error) {
	b, err := p.Bookings.Get(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	if reach.Several() {
		occurrences, refund, err := p.Bookings.SeriesRefund(ctx, actor, id, reach)
		if err == nil && occurrences == 0 {
			err = form.ErrStale
		}
		return views.SeriesCancelValues(b, occurrences, refund), err
	}
	refund, err := p.Bookings.Refund(ctx, actor, id)
	if err == nil && !cancellable(b) {
		err = form.ErrStale
	}
	return views.CancelValues(b, refund), err
}

func cancellable(b *models.Booking) bool {
	return !b.State.Final() && (b.State != models.Ending || b.Outcome == models.Queued)
}
