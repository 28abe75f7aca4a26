package handlers

import (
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
	var b *models.Booking
	answer := f.Err()
	if answer == nil {
		b, answer = p.Bookings.Book(ctx, actor, f.request, "")
	}
	if answer == nil {
		return showBooked(c, b)
	}
	view, err := p.choices(ctx, actor)
	if err != nil {
		return err
	}
	return p.renderForm(c, view, f, nil, answer)
}

// showBooked leads to a new booking's page, and says what comes next.
func showBooked(c echo.Context, b *models.Booking) error {
	ctx := c.Request().Context()
	path, span, cost := views.BookingPath(b.ID), views.SpanText(ctx, b.Span), views.CreditsText(ctx, b.Cost)
	switch pending := b.State == models.Pending; {
	case b.SeriesID != 0 && pending:
		return page.Redirect(c, path, "Asked for %s, with %s set aside. This is the first, and each is approved by itself.",
			models.Count(len(b.Occurrences), "time"), views.CreditsText(ctx, models.CostOf(b.Occurrences)))
	case b.SeriesID != 0:
		return page.Redirect(c, path, "Booked %s, with %s set aside. This is the first.",
			models.Count(len(b.Occurrences), "time"), views.CreditsText(ctx, models.CostOf(b.Occurrences)))
	case b.Unscheduled() && pending:
		return page.Redirect(c, path, "Queued, with %s set aside. Berth starts it when it is approved and there is room.", cost)
	case b.Unscheduled():
		return page.Redirect(c, path, "Queued, with %s set aside. Berth starts it when there is room.", cost)
	case pending:
		return page.Redirect(c, path, "Asked for %s, with %s set aside. It is confirmed as soon as it is approved.", span, cost)
	case b.Inside != 0:
		return page.Redirect(c, path, "Booked inside the block for %s, at no cost.", span)
	case b.IsBlock():
		return page.Redirect(c, path, "Booked for %s, with %s set aside. The members of %s see it on their home pages.", span, cost, b.Community.Name)
	case b.Eager:
		return page.Redirect(c, path, "The session is starting, with %s set aside. This page follows it.", cost)
	}
	return page.Redirect(c, path, "Booked for %s, with %s set aside. Berth will start it on time; until then you can change or cancel it here.", span, cost)
}
