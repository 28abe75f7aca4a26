package booking_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestTheFederationSaysHowFarAheadToBook(t *testing.T) {
	w := newWorld(t)
	far := south(1, 3*365*24, 3*365*24+1)
	yearly := south(1, 10, 11)
	yearly.Repeat = &models.Repeat{Rule: "FREQ=YEARLY;COUNT=4"}
	equal(w, "a far start", errorOf[models.Invalid](w, w.try(far))[0].Field, "start")
	equal(w, "a long series", errorOf[models.Invalid](w, w.try(yearly))[0].Field, "repeat.rrule")

	w.Apply("limits: {ahead: 1500 days}")
	w.Apply("operators: [operator@example.org]")
	booked := w.book(far)
	w.book(yearly)

	w.Apply("limits: {ahead: 30 days}")
	must.OK(w, w.amend(booked, models.Amendment{Duration: new(2 * models.Hour)}))
	equal(w, "a later start", errorOf[models.Invalid](w, w.amend(booked, models.Amendment{Start: new(booked.Start + 1)}))[0].Field, "start")
}
