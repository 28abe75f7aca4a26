// Package bookingtest has a member who books, for the tests of the booking commands and of the features above
// them. Tests import it with a dot, so that a case reads as a sentence.
package bookingtest

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// World is a federation with the booking service, and a member of physics.
type World struct {
	*testing.T
	*schedulertest.World
	*booking.Service
	Member models.Actor
}

// NewWorld has the usual federation, with any further files applied over it.
func NewWorld(t *testing.T, files ...string) *World {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	for _, file := range files {
		w.Apply(file)
	}
	return &World{t, w, booking.New(w.Store, w.Calendar), w.Actor("member@example.org")}
}

// MustBook books as the member, or ends the test.
func (w *World) MustBook(req models.Request) *models.Booking {
	w.Helper()
	b, err := w.Book(w.Context(), w.Member, req, "")
	if err != nil {
		w.Fatal(err)
	}
	return b
}

// TryBook books as the member.
func (w *World) TryBook(req models.Request) error {
	_, err := w.Book(w.Context(), w.Member, req, "")
	return err
}

// TryAmend changes a booking as the member.
func (w *World) TryAmend(b *models.Booking, a models.Amendment) error {
	_, err := w.Amend(w.Context(), w.Member, b.ID, a)
	return err
}

// Share changes a booking's sharing as the member.
func (w *World) Share(b *models.Booking, change models.SharingChange) error {
	_, err := w.Sharing().ChangeSharing(w.Context(), w.Member, b.ID, change)
	return err
}

// Reread gives a booking as it is stored now.
func (w *World) Reread(b *models.Booking) *models.Booking {
	return must.Get(w.Get(w.Context(), models.System(), b.ID))
}

// Occurrence stands for a series' booking of some index. It has only its ID.
func (w *World) Occurrence(first *models.Booking, n int) *models.Booking {
	return &models.Booking{ID: first.Occurrences[n].BookingID}
}

// SetClock moves the clock on to a time.
func (w *World) SetClock(t models.Time) { w.Clock.Advance(t.UTC().Sub(w.Clock.Now())) }

// Begin does what the runner would at the booking's start.
func (w *World) Begin(b *models.Booking) {
	w.SetClock(b.Start)
	must.OK(w, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error {
		b := must.Get(tx.BookingWithHolds(w.Context(), b.ID))
		if err := record.Move(w.Context(), tx, models.System(), b, lifecycle.Move{To: models.Starting}); err != nil {
			return err
		}
		return record.Move(w.Context(), tx, models.System(), b, lifecycle.Move{To: models.Active})
	}))
}

// Contract gives the member's contract as it is stored now.
func (w *World) Contract() *models.Contract {
	return must.Get(w.Store.ContractNamed(w.Context(), "physics-silver"))
}

// Write makes a change under the calendar lock, or ends the test.
func (w *World) Write(change func(*calendar.Tx) error) {
	must.OK(w, w.Calendar.Write(w.Context(), change))
}

// SetTerms changes the member's contract, without any check.
func (w *World) SetTerms(change func(*models.Contract)) {
	c := w.Contract()
	change(c)
	w.Write(func(tx *calendar.Tx) error { return tx.SaveContract(w.Context(), c) })
}

// SetQuota gives the community, its members or the member some limits, which may expire.
func (w *World) SetQuota(level models.QuotaLevel, limits models.Limits, expires ...models.Time) {
	q := models.Quota{CommunityID: w.Contract().CommunityID, Level: level, Limits: limits, SetBy: "the lead"}
	if level == models.MemberQuota {
		q.PersonID = w.Member.ID
	}
	if expires != nil {
		q.Expires = expires[0]
	}
	w.Write(func(tx *calendar.Tx) error { return tx.PutQuota(w.Context(), q) })
}
