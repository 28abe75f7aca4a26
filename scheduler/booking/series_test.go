package booking_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

const hoursInWeek = 7 * 24

// tomorrow is an hour counted from the first midnight to come.
func tomorrow(hours float64) models.Time { return At(24 + hours) }

func startsOf(w *World, first *models.Booking) string {
	var hours []string
	for _, b := range must.Get(w.Store.Series(w.Context(), first.SeriesID)).Bookings {
		if b.State != models.Cancelled {
			hours = append(hours, fmt.Sprint(int64(b.Start-tomorrow(0))/3600))
		}
	}
	return strings.Join(hours, " ")
}

func TestOneClashRefusesASeriesUnlessItIsSkipped(t *testing.T) {
	w := NewWorld(t)
	w.MustBook(FromTomorrow(1, hoursInWeek+1, hoursInWeek+3))
	req := Repeating(FromTomorrow(4, 1, 2), "FREQ=WEEKLY;COUNT=3")
	same := w.Unchanged()
	refusal := ErrorAs[*models.Refusal](w, w.TryBook(req))
	same()
	Equal(w, "shortage", refusal.Shortages[0].Start, tomorrow(hoursInWeek+1))
	Equal(w, "clashes", fmt.Sprint(models.Clashes(refusal.Occurrences), len(refusal.Occurrences)), "1 3")
	later, rest := refusal.Alternatives[0], refusal.Alternatives[1]
	Equal(w, "the rest", rest.Differs+" for "+rest.Cost.String(), "2 of the 3 times for 128")
	Equal(w, "skipping", startsOf(w, w.MustBook(rest.Request)), "1 337")
	Equal(w, "later", startsOf(w, w.MustBook(later.Request)), "3 171 339")
	w.ExpectCommitted("352")
}

func TestASeriesAsAWholeMustFitTheBudget(t *testing.T) {
	w := NewWorld(t)
	refusal := ErrorAs[*models.Refusal](w, w.TryBook(Repeating(FromTomorrow(4, 1, 21), "FREQ=DAILY;COUNT=79")))
	Equal(w, "shortage", refusal.Shortages[0].What+" "+refusal.Shortages[0].Free, "credits in physics-silver 160")
	Equal(w, "the rest", refusal.Alternatives[0].Differs, "78 of the 79 times")
}

func TestARepeatedRequestGivesTheSameSeries(t *testing.T) {
	w := NewWorld(t)
	req := Repeating(FromTomorrow(4, 1, 2), "FREQ=DAILY;COUNT=2")
	first, again := must.Get(w.Book(t.Context(), w.Member, req, "key")), must.Get(w.Book(t.Context(), w.Member, req, "key"))
	Equal(w, "occurrences", fmt.Sprint(again.Occurrences), fmt.Sprint(first.Occurrences))
	w.ExpectCommitted("128")
}

func TestASeriesCanKeepToOneClass(t *testing.T) {
	w := NewWorld(t)
	w.MustBook(FromTomorrow(4, 25, 26))
	req := Repeating(FromTomorrow(1, 1, 2), "FREQ=DAILY;COUNT=3")
	req.Parts[0].Site, req.Repeat.Alike = "", true
	for _, b := range must.Get(w.Store.Series(t.Context(), w.MustBook(req).SeriesID)).Bookings {
		Equal(w, "the class that is free every time", b.Parts[0].Site+" "+b.Parts[0].Class, "north 32c-128GiB")
	}
	req.Parts[0].Hosts = 9
	Equal(w, "too many for a class", ErrorAs[models.Invalid](w, w.TryBook(req))[0].Field, "repeat.alike")
}

func TestALaterTimeForASeriesKeepsToOneClassToo(t *testing.T) {
	w := NewWorld(t)
	req := Repeating(FromTomorrow(10, 1, 2), "FREQ=DAILY;COUNT=2")
	req.Parts[0].Site = "north"
	w.MustBook(req)
	req.Parts[0].Hosts, req.Repeat.Alike = 9, true
	Equal(w, "alternatives for too many", len(ErrorAs[*models.Refusal](w, w.TryBook(req)).Alternatives), 0)
	req.Parts[0].Hosts = 8
	later := ErrorAs[*models.Refusal](w, w.TryBook(req)).Alternatives[0]
	Equal(w, "class", w.MustBook(later.Request).Parts[0].Class, "32c-128GiB")
}

func TestMovingASeriesSkipsWhatIsTaken(t *testing.T) {
	w := NewWorld(t)
	first := w.MustBook(Repeating(FromTomorrow(4, 1, 2), "FREQ=WEEKLY;COUNT=3"))
	other := w.MustBook(FromTomorrow(1, hoursInWeek+3, hoursInWeek+4))
	move := models.Amendment{Start: new(tomorrow(3)), Reach: models.WholeSeries}
	same := w.Unchanged()
	Equal(w, "clashes", models.Clashes(ErrorAs[*models.Refusal](w, w.TryAmend(first, move)).Occurrences), 1)
	same()
	move.SkipClashes = true
	must.OK(w, w.TryAmend(first, move))
	Equal(w, "starts", startsOf(w, first), "3 169 339")
	Equal(w, "the other booking", w.Reread(other).Span, other.Span)
}

func TestOccurrencesMoveIntoEachOthersPlaces(t *testing.T) {
	w := NewWorld(t)
	first := w.MustBook(Repeating(FromTomorrow(4, 1, 2), "FREQ=DAILY;COUNT=4"))
	must.OK(w, w.TryAmend(w.Occurrence(first, 1), models.Amendment{Start: new(tomorrow(49)), Duration: new(2 * models.Hour), Name: new("Later"), Reach: models.AndFollowing}))
	Equal(w, "starts", startsOf(w, first), "1 49 73 97")
	Equal(w, "names", w.Reread(first).Name+", "+w.Reread(w.Occurrence(first, 3)).Name, "4 hosts at south, Later")
	w.ExpectCommitted("448")
	must.OK(w, w.TryAmend(w.Occurrence(first, 2), models.Amendment{Start: new(tomorrow(74))}))
	Equal(w, "one alone", startsOf(w, first), "1 49 74 97")
}

func TestAMovedSeriesKeepsItsTimeOnTheClocks(t *testing.T) {
	w := NewWorld(t)
	req := Repeating(FromTomorrow(1, 504, 505), "FREQ=WEEKLY;COUNT=2")
	req.Repeat.TimeZone = "Europe/Berlin"
	first := w.MustBook(req)
	Equal(w, "over the change of the clocks", startsOf(w, first), "504 671")
	must.OK(w, w.TryAmend(first, models.Amendment{Start: new(tomorrow(504 - 72 + 2)), Reach: models.WholeSeries}))
	Equal(w, "both before it", startsOf(w, first), "434 602")
}

func TestCancellingASeriesSparesWhatHasBegun(t *testing.T) {
	w := NewWorld(t)
	first := w.MustBook(Repeating(FromTomorrow(1, 1, 2), "FREQ=DAILY;COUNT=5"))
	w.Begin(first)
	_, err := w.CancelSeries(t.Context(), w.Actor("other@example.org"), first.ID, models.WholeSeries)
	Equal(w, "another community", err, models.ErrNotFound)
	must.Get(w.CancelSeries(t.Context(), w.Member, w.Occurrence(first, 3).ID, models.AndFollowing))
	Equal(w, "following", startsOf(w, first), "1 25 49")
	must.Get(w.CancelSeries(t.Context(), w.Member, w.Occurrence(first, 2).ID, models.WholeSeries))
	Equal(w, "all", startsOf(w, first), "1")
	w.ExpectCommitted("16")
}
