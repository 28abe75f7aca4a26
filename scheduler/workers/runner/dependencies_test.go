package runner_test

import (
	"errors"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func (w *world) bookAfter(first *models.Booking, start models.Time, anyEnd bool) *models.Booking {
	req := models.Request{Start: start, Duration: 10, Parts: []models.Part{{Site: "south", Hosts: 1}}, After: []models.Dependency{{AfterID: first.ID, AnyEnd: anyEnd}}}
	return must.Get(w.bookings.Book(w.Context(), w.member, req, ""))
}

func TestOnlyAnApplicationThatEndsWellIsASuccess(t *testing.T) {
	for name, c := range map[string]struct {
		exitCode *int
		why      string
	}{
		"exit 0":      {new(0), ""},
		"exit 1":      {new(1), "It depends on “nap on 1 host at lab”, which failed"},
		"out of time": {nil, "It depends on “nap on 1 host at lab”, which was stopped before it had finished"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slowStarter)
			first := must.Get(w.bookings.Book(w.Context(), w.member, models.Request{
				Start: w.zero.Add(30), Duration: 10, Details: models.Details{Application: "nap"}, Parts: []models.Part{{Site: "lab", Hosts: 1}},
			}, ""))
			next, tidy := w.bookAfter(first, first.End, false), w.bookAfter(first, first.End, true)
			w.runUntil(33)
			w.site.exitCode = c.exitCode
			w.runUntil(40)
			w.expect(tidy, models.Active, 1)
			if c.why == "" {
				w.expect(next, models.Active, 1)
			} else if got := w.expect(next, models.Cancelled, 0); got.Reason != c.why || got.Cost != 0 {
				t.Errorf("it costs %s, and says %q", got.Cost, got.Reason)
			}
		})
	}
}

func TestADependantWaitsUntilTheOtherHasReallyStopped(t *testing.T) {
	w := newWorld(t)
	first := w.book(1, 4, "north")
	next := w.bookAfter(first, first.End, false)
	w.site.stopError = errors.New("no answer")
	w.runUntil(9)
	w.expect(next, models.Confirmed, 0)
	w.site.stopError = nil
	w.runUntil(14)
	w.expect(next, models.Active, 1)
}
