package handlers

import (
	"errors"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// soonestField marks a slot that starts when it is taken, however long its page has been open.
const soonestField = "soonest"

func (p BookingPages) create(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	now := views.ViewerOf(ctx).Now
	f := readRequest(r, now)
	if r.Checked(soonestField) {
		f.request.Start = now
	}
	key := r.Text("key")
	var b *models.Booking
	answer := f.Err()
	if answer == nil {
		b, answer = p.Bookings.Book(ctx, actor, f.request, key)
	}
	if answer == nil && b.SeriesID != 0 {
		return page.Redirect(c, views.BookingAddress(b.ID), "Booked %s, with %s set aside. This is the first.",
			models.Count(len(b.Occurrences), "time"), views.CreditsText(models.CostOf(b.Occurrences)))
	}
	if answer == nil && b.Unscheduled() {
		return page.Redirect(c, views.BookingAddress(b.ID), "Queued, with %s set aside. Berth starts it when %s.", views.CreditsText(b.Cost),
			map[models.State]string{models.Pending: "it is approved and there is room", models.Queued: "there is room"}[b.State])
	}
	if answer == nil && b.State == models.Pending {
		return page.Redirect(c, views.BookingAddress(b.ID), "Asked for %s, with %s set aside. It is confirmed as soon as it is approved.",
			views.SpanText(ctx, b.Span), views.CreditsText(b.Cost))
	}
	if answer == nil && b.Eager {
		return page.Redirect(c, views.BookingAddress(b.ID), "The session is starting, with %s set aside. This page follows it.", views.CreditsText(b.Cost))
	}
	if answer == nil {
		return page.Redirect(c, views.BookingAddress(b.ID), "Booked for %s, with %s set aside. Berth will start it on time; until then you can change or cancel it here.",
			views.SpanText(ctx, b.Span), views.CreditsText(b.Cost))
	}
	if invalid, _ := errors.AsType[models.Invalid](answer); r.Checked(soonestField) && invalid.For("Idempotency-Key") != "" {
		// The repeat differs only in that "now" has moved on.
		return page.Redirect(c, "/bookings", "You had already booked that slot, so it was not booked again.")
	}
	view, err := p.choices(ctx, actor)
	if err != nil {
		return err
	}
	return p.renderForm(c, view, f, nil, answer)
}
