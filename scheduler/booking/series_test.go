package booking_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

const hoursInWeek = 7 * 24

// tomorrow is an hour counted from the first midnight to come.
func tomorrow(hours float64) models.Time { return at(24 + hours) }

func fromTomorrow(hosts int, from, to float64) models.Request { return south(hosts, 24+from, 24+to) }

func repeating(req models.Request, rule string) models.Request {
	req.Repeat = &models.Repeat{Rule: rule, TimeZone: "UTC"}
	return req
}

func (w *world) startsOf(first *models.Booking) string {
	var hours []string
	for _, b := range must.Get(w.Store.Series(w.Context(), first.SeriesID)).Bookings {
		if b.State != models.Cancelled {
			hours = append(hours, fmt.Sprint(int64(b.Start-tomorrow(0))/3600))
		}
	}
	return strings.Join(hours, " ")
}

func (w *world) occurrence(first *models.Booking, n int) *models.Booking {
	return &models.Booking{ID: first.Occurrences[n].BookingID}
}

func TestOneClashRefusesASeriesUnlessItIsSkipped(t *testing.T) {
	w := newWorld(t)
	w.book(fromTomorrow(1, hoursInWeek+1, hoursInWeek+3))
	req := repeating(fromTomorrow(4, 1, 2), "FREQ=WEEKLY;COUNT=3")
	same := w.unchanged()
	refusal := errorOf[*models.Refusal](w, w.try(req))
	same()
	equal(w, "shortage", refusal.Shortages[0].Start, tomorrow(hoursInWeek+1))
	equal(w, "clashes", fmt.Sprint(models.Clashes(refusal.Occurrences), len(refusal.Occurrences)), "1 3")
	later, rest := refusal.Alternatives[0], refusal.Alternatives[1]
	equal(w, "the rest", rest.Differs+" for "+rest.Cost.String(), "2 of the 3 times for 128")
	equal(w, "skipping", w.startsOf(w.book(rest.Request)), "1 337")
	equal(w, "later", w.startsOf(w.book(later.Request)), "3 171 339")
	w.expectCommitted("352")
}

func TestASeriesAsAWholeMustFitTheBudget(t *testing.T) {
	w := newWorld(t)
	refusal := errorOf[*models.Refusal](w, w.try(repeating(fromTomorrow(4, 1, 21), "FREQ=DAILY;COUNT=79")))
	equal(w, "shortage", refusal.Shortages[0].What+" "+refusal.Shortages[0].Free, "credits in physics-silver 160")
	equal(w, "the rest", refusal.Alternatives[0].Differs, "78 of the 79 times")
}

func TestARepeatedRequestGivesTheSameSeries(t *testing.T) {
	w := newWorld(t)
	req := repeating(fromTomorrow(4, 1, 2), "FREQ=DAILY;COUNT=2")
	first, again := must.Get(w.Book(t.Context(), w.member, req, "key")), must.Get(w.Book(t.Context(), w.member, req, "key"))
	equal(w, "occurrences", fmt.Sprint(again.Occurrences), fmt.Sprint(first.Occurrences))
	w.expectCommitted("128")
}

func TestASeriesCanKeepToOneClass(t *testing.T) {
	w := newWorld(t)
	w.book(fromTomorrow(4, 25, 26))
	req := repeating(fromTomorrow(1, 1, 2), "FREQ=DAILY;COUNT=3")
	req.Parts[0].Site, req.Repeat.Alike = "", true
	for _, b := range must.Get(w.Store.Series(t.Context(), w.book(req).SeriesID)).Bookings {
		equal(w, "the class that is free every time", b.Parts[0].Site+" "+b.Parts[0].Class, "north 32c-128GiB")
	}
	req.Parts[0].Hosts = 9
	equal(w, "too many for a class", errorOf[models.Invalid](w, w.try(req))[0].Field, "repeat.alike")
}

func TestMovingASeriesSkipsWhatIsTaken(t *testing.T) {
	w := newWorld(t)
	first := w.book(repeating(fromTomorrow(4, 1, 2), "FREQ=WEEKLY;COUNT=3"))
	other := w.book(fromTomorrow(1, hoursInWeek+3, hoursInWeek+4))
	move := models.Amendment{Start: new(tomorrow(3)), Reach: models.WholeSeries}
	same := w.unchanged()
	equal(w, "clashes", models.Clashes(errorOf[*models.Refusal](w, w.amend(first, move)).Occurrences), 1)
	same()
	move.SkipClashes = true
	must.OK(w, w.amend(first, move))
	equal(w, "starts", w.startsOf(first), "3 169 339")
	equal(w, "the other booking", w.reread(other).Span, other.Span)
}

func TestOccurrencesMoveIntoEachOthersPlaces(t *testing.T) {
	w := newWorld(t)
	first := w.book(repeating(fromTomorrow(4, 1, 2), "FREQ=DAILY;COUNT=4"))
	must.OK(w, w.amend(w.occurrence(first, 1), models.Amendment{Start: new(tomorrow(49)), Duration: new(2 * models.Hour), Name: new("Later"), Reach: models.AndFollowing}))
	equal(w, "starts", w.startsOf(first), "1 49 73 97")
	equal(w, "names", w.reread(first).Name+", "+w.reread(w.occurrence(first, 3)).Name, "4 hosts at south, Later")
	w.expectCommitted("448")
	must.OK(w, w.amend(w.occurrence(first, 2), models.Amendment{Start: new(tomorrow(74))}))
	equal(w, "one alone", w.startsOf(first), "1 49 74 97")
}

func TestAMovedSeriesKeepsItsTimeOnTheClocks(t *testing.T) {
	w := newWorld(t)
	req := repeating(fromTomorrow(1, 504, 505), "FREQ=WEEKLY;COUNT=2")
	req.Repeat.TimeZone = "Europe/Berlin"
	first := w.book(req)
	equal(w, "over the change of the clocks", w.startsOf(first), "504 671")
	must.OK(w, w.amend(first, models.Amendment{Start: new(tomorrow(504 - 72 + 2)), Reach: models.WholeSeries}))
	equal(w, "both before it", w.startsOf(first), "434 602")
}

func TestCancellingASeriesSparesWhatHasBegun(t *testing.T) {
	w := newWorld(t)
	first := w.book(repeating(fromTomorrow(1, 1, 2), "FREQ=DAILY;COUNT=5"))
	w.begin(first)
	_, err := w.CancelSeries(t.Context(), w.Actor("other@example.org"), first.ID, models.WholeSeries)
	equal(w, "another community", err, models.ErrNotFound)
	must.Get(w.CancelSeries(t.Context(), w.member, w.occurrence(first, 3).ID, models.AndFollowing))
	equal(w, "following", w.startsOf(first), "1 25 49")
	must.Get(w.CancelSeries(t.Context(), w.member, w.occurrence(first, 2).ID, models.WholeSeries))
	equal(w, "all", w.startsOf(first), "1")
	w.expectCommitted("16")
}
