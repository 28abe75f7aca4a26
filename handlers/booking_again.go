package handlers

import (
	"context"
	"net/url"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/models"
)

// againField names a booking whose request fills in the form. Scripts may hold secrets, so they are never in an address.
const againField = "again"

func againAddress(actor models.Actor, b *models.Booking) string {
	if b.IsOwnOf(actor) && (b.HasProgram() || b.UserData != "" || b.Answers != nil) {
		return "/book?" + againField + "=" + b.ID.String()
	}
	return "/book?" + againValues(actor, b).Encode()
}

// againValues has what a booking runs only for its owner.
func againValues(actor models.Actor, b *models.Booking) url.Values {
	again := b.Again()
	again.Duration, again.Inside = b.BookedLength(), 0
	if !b.IsOwnOf(actor) {
		again.Answers, again.UserData, again.Run = nil, "", models.Run{LeastWorkers: b.Run.LeastWorkers}
	}
	values := requestValues(again)
	markScriptRead(values)
	return values
}

func (p BookingPages) fillAgain(ctx context.Context, actor models.Actor, r *form.Reader) error {
	if !r.Values.Has(againField) {
		return nil
	}
	id, err := models.ParseID(r.Values.Get(againField))
	if err != nil {
		return err
	}
	b, err := p.Bookings.Get(ctx, actor, id)
	if err != nil {
		return err
	}
	for name, values := range againValues(actor, b) {
		if !r.Values.Has(name) {
			r.Values[name] = values
		}
	}
	return nil
}
