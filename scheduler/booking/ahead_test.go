package booking_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestTheFederationSaysHowFarAheadToBook(t *testing.T) {
	w := NewWorld(t)
	far := South(1, 3*365*24, 3*365*24+1)
	yearly := South(1, 10, 11)
	yearly.Repeat = &models.Repeat{Rule: "FREQ=YEARLY;COUNT=4"}
	Equal(w, "a far start", ErrorAs[models.Invalid](w, w.TryBook(far))[0].Field, "start")
	Equal(w, "a long series", ErrorAs[models.Invalid](w, w.TryBook(yearly))[0].Field, "repeat.rrule")

	w.Apply("limits: {ahead: 1500 days}")
	w.Apply("operators: [operator@example.org]")
	booked := w.MustBook(far)
	w.MustBook(yearly)

	w.Apply("limits: {ahead: 30 days}")
	must.OK(w, w.TryAmend(booked, models.Amendment{Duration: new(2 * models.Hour)}))
	Equal(w, "a later start", ErrorAs[models.Invalid](w, w.TryAmend(booked, models.Amendment{Start: new(booked.Start + 1)}))[0].Field, "start")
}
