package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// previewChange prices a move, an extension or a cut.
func (p BookingPages) previewChange(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	amendment := readChange(r, b)
	offer, err := p.Bookings.Preview(ctx, actor, b.ID, amendment)
	if err == nil && r.Err() == nil && *amendment.Start == b.Start && *amendment.Duration == b.Length() {
		r.Invalid.Add("", "that is the time that it already has; give another start or length")
	}
	return p.renderChange(c, b, r, offer, err)
}

func (p BookingPages) change(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	// The price and the warnings were for the time that the booking had, so a change to that is previewed anew.
	if r.Outdated(views.TimeValues(b)) {
		return p.showStale(c, p.previewChange)
	}
	amendment := readChange(r, b)
	if r.Err() != nil {
		return p.renderChange(c, b, r, nil, nil)
	}
	var changed *models.Booking
	err = r.Confirm(ctx, p.ofBooking(actor, b.ID, views.TimeValues), func(ctx context.Context) (err error) {
		changed, err = p.Bookings.Amend(ctx, actor, b.ID, amendment)
		return err
	})
	if errors.Is(err, form.ErrStale) {
		return p.showStale(c, p.previewChange)
	}
	if err != nil {
		return p.renderChange(c, b, r, nil, err)
	}
	next := views.BookingPath(b.ID)
	if reached := changed.Occurrences; reached != nil {
		return page.Redirect(c, next, "Changed %d of %s, which now cost %s in all.",
			len(reached)-models.Clashes(reached), models.Count(len(reached), "occurrence"), views.CreditsText(ctx, models.CostOf(reached)))
	}
	if query, err := url.ParseQuery(r.Text("calendar")); err == nil && r.Values.Has("calendar") {
		next = "/calendar?" + query.Encode()
	}
	price := "The price is the same"
	if changed.Cost != b.Cost {
		price = fmt.Sprintf("It costs %s instead of %s", views.CreditsText(ctx, changed.Cost), views.CreditsText(ctx, b.Cost))
	}
	return page.Redirect(c, next, "“%s” is now %s; it was %s. %s.", b.Name, views.SpanText(ctx, changed.Span), views.SpanText(ctx, b.Span), price)
}

// readChange leaves alone what the form does not give, or gives as it was when it was opened.
func readChange(r *form.Reader, b *models.Booking) models.Amendment {
	present := views.TimeValues(b)
	if r.Was == nil {
		r.Was = present
	}
	for name := range present {
		if !r.Values.Has(name) {
			r.Values[name] = r.Was[name]
		}
	}
	_ = r.Merge(present) // A clash is among the form's messages.
	start := b.Start
	r.Require("start")
	if r.Changed("start") {
		start = cmp.Or(r.Time("start"), start)
	}
	length := cmp.Or(readLength(r, start), b.Length())
	return models.Amendment{
		Reason: r.Text("reason"), Start: &start, Duration: &length, MaxCost: r.Credits("max_cost"), Reach: models.Reach(r.Text("scope")), SkipClashes: r.Checked("skip_clashes"),
	}
}

func (p BookingPages) renderChange(c echo.Context, b *models.Booking, r *form.Reader, offer *models.Offer, answer error) error {
	refusal, refused := errors.AsType[*models.Refusal](answer)
	if answer != nil && !refused && !r.Rejected(answer) {
		return answer
	}
	choices, err := p.Agenda.Choices(caller(c))
	if err != nil {
		return err
	}
	view := views.BookingChange{Booking: b, Inventory: choices.Inventory, Form: r.Form}
	var offers []models.Offer
	switch {
	case r.Err() != nil:
	case refused:
		view.Refused, view.Shortages, offers = true, refusal.Shortages, refusal.Alternatives
		view.Reached = refusal.Occurrences
	default:
		offers, view.Reached = []models.Offer{*offer}, offer.Occurrences
	}
	for _, offer := range offers {
		if view.Reached != nil {
			view.Offers = append(view.Offers, views.OfferForm{Offer: offer, Fields: url.Values{
				"start": r.Values["start"], "duration": r.Values["duration"], "scope": r.Values["scope"], "max_cost": {offer.Cost.String()},
				"skip_clashes": {map[bool]string{true: "on"}[models.Clashes(view.Reached) > 0]},
			}})
		} else if offer.Span != b.Span {
			view.Offers = append(view.Offers, views.OfferForm{Offer: offer, Fields: url.Values{
				"start": {offer.Start.String()}, "duration": {offer.Length().String()}, "max_cost": {offer.Cost.String()},
			}})
		}
	}
	return page.Render(c, answerStatus(c, r, refused), views.BookingChangePage(view))
}
