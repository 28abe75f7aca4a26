package waitlist_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestAnEntryClosesWhenItsOwnerBooksThatSlot(t *testing.T) {
	l := newLine(t)
	other := l.Actor("other@example.org")
	entry, larger := l.wait("other", InWindow(South(1, 20, 21), 20, 22), false), l.wait("other", South(2, 21, 22), false)
	l.free()
	b := must.Get(l.Book(l.Context(), other, South(1, 21, 22), ""))
	Equal(l.World, "its booking", must.Get(l.Store.Wait(l.Context(), entry.ID)).BookingID, b.ID)
	l.expect("booked told", entry, larger)
}

func TestAnEntryClosesWhenItsOwnerMovesABookingThereOrBooksASeries(t *testing.T) {
	l := newLine(t)
	other := l.Actor("other@example.org")
	move := func(b *models.Booking, start float64) {
		must.Get(l.Amend(l.Context(), other, b.ID, models.Amendment{Start: new(At(start))}))
	}
	fallback := must.Get(l.Book(l.Context(), other, South(1, 30, 31), ""))
	first, inSeries := l.wait("other", South(1, 20, 21), false), l.wait("other", South(2, 20, 21), false)
	l.free()
	move(fallback, 20)
	l.expect("booked told", first, inSeries)

	second := l.wait("other", InWindow(South(1, 20, 21), 20, 22), false)
	move(fallback, 21)
	series := South(2, 20, 21)
	series.Repeat = &models.Repeat{Rule: "FREQ=DAILY;COUNT=2"}
	must.Get(l.Book(l.Context(), other, series, ""))
	l.expect("booked told", inSeries, second)
}

func TestAnEntryStaysWhenItsOwnerMakesDoWithOtherHardware(t *testing.T) {
	l := newLine(t)
	l.Apply(`sites: [{name: south, time_zone: America/Chicago, hosts: [{names: big, cores: 16, memory: 1TiB, labels: [fast]}]}]`)
	l.MustBook(South(1, 20, 22))
	large, labelled := South(1, 20, 22), South(1, 20, 22)
	large.Parts[0].Memory, labelled.Parts[0].Labels = models.TiB, []string{"fast"}
	entries := []*models.Wait{l.wait("other", large, false), l.wait("other", labelled, false)}
	l.free()
	must.Get(l.Book(l.Context(), l.Actor("other@example.org"), South(1, 20, 22), ""))
	l.expect("waiting waiting", entries...)
}
