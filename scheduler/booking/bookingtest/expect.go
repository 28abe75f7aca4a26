package bookingtest

import (
	"errors"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// Equal ends the test unless two values are the same.
func Equal[T comparable](w *World, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// ErrorAs ends the test unless an error has some type, and gives it as that.
func ErrorAs[E error](w *World, err error) E {
	w.Helper()
	typed, ok := errors.AsType[E](err)
	if !ok {
		w.Fatalf("got %v, want a %T", err, typed)
	}
	return typed
}

// Refusal books what must not fit now, and gives the refusal.
func (w *World) Refusal(req models.Request) *models.Refusal {
	w.Helper()
	return ErrorAs[*models.Refusal](w, w.TryBook(req))
}

// ExpectInvalid ends the test unless an error says some text about a field.
func (w *World) ExpectInvalid(err error, field, text string) {
	w.Helper()
	if message := ErrorAs[models.Invalid](w, err).For(field); !strings.Contains(message, text) {
		w.Fatalf("got %q, want %q at %s", err, text, field)
	}
}

// ExpectCommitted ends the test unless the member's contract has so much set aside.
func (w *World) ExpectCommitted(credits string) {
	w.Helper()
	Equal(w, "committed", must.Get(w.Store.ContractNamed(w.Context(), "physics-silver")).Committed.String(), credits)
}

// Unchanged fails the test if anything is written before the function that it gives is called.
func (w *World) Unchanged() func() {
	before := must.Get(w.Store.Stamp(w.Context()))
	return func() {
		w.Helper()
		Equal(w, "the calendar's version", must.Get(w.Store.Stamp(w.Context())), before)
	}
}
