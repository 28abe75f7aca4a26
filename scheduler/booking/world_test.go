package booking_test

import (
	"errors"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const hour = models.Hour

type world struct {
	*testing.T
	*schedulertest.World
	*booking.Service
	member models.Actor
}

// newWorld has the usual federation, with any further files applied over it.
func newWorld(t *testing.T, files ...string) *world {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	for _, file := range files {
		w.Apply(file)
	}
	return &world{t, w, booking.New(w.Store, w.Calendar), w.Actor("member@example.org")}
}

// at is an hour of the day on which the clock starts, at 08:00.
func at(hours float64) models.Time {
	return models.TimeOf(time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)) + models.Time(hours*3600)
}

func between(from, to float64) models.Span { return models.Span{Start: at(from), End: at(to)} }

// south asks for some of that site's four hosts, which cost 16 credits an hour each.
func south(hosts int, from, to float64) models.Request {
	return models.Request{Start: at(from), Duration: between(from, to).Length(), Parts: []models.Part{{Site: "south", Hosts: hosts}}}
}

func inWindow(req models.Request, from, to float64) models.Request {
	req.Start, req.Window = 0, between(from, to)
	return req
}

func (w *world) book(req models.Request) *models.Booking {
	w.Helper()
	b, err := w.Book(w.Context(), w.member, req, "")
	if err != nil {
		w.Fatal(err)
	}
	return b
}

func (w *world) try(req models.Request) error {
	_, err := w.Book(w.Context(), w.member, req, "")
	return err
}

func (w *world) amend(b *models.Booking, a models.Amendment) error {
	_, err := w.Amend(w.Context(), w.member, b.ID, a)
	return err
}

func (w *world) reread(b *models.Booking) *models.Booking {
	return must.Get(w.Get(w.Context(), models.System(), b.ID))
}

func (w *world) setClock(t models.Time) { w.Clock.Advance(t.UTC().Sub(w.Clock.Now())) }

// begin does what the runner would at the booking's start.
func (w *world) begin(b *models.Booking) {
	w.setClock(b.Start)
	must.OK(w, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error {
		b := must.Get(tx.BookingWithHolds(w.Context(), b.ID))
		return errors.Join(
			record.Move(w.Context(), tx, models.System(), b, lifecycle.Move{To: models.Starting}),
			record.Move(w.Context(), tx, models.System(), b, lifecycle.Move{To: models.Active}))
	}))
}

func equal[T comparable](w *world, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func errorOf[E error](w *world, err error) E {
	w.Helper()
	typed, ok := errors.AsType[E](err)
	if !ok {
		w.Fatalf("got %v, want a %T", err, typed)
	}
	return typed
}

func (w *world) expectCommitted(credits string) {
	w.Helper()
	equal(w, "committed", must.Get(w.Store.ContractNamed(w.Context(), "physics-silver")).Committed.String(), credits)
}

// unchanged fails the test if anything is written before the function that it gives is called.
func (w *world) unchanged() func() {
	before := must.Get(w.Store.Stamp(w.Context()))
	return func() {
		w.Helper()
		equal(w, "the calendar's version", must.Get(w.Store.Stamp(w.Context())), before)
	}
}
