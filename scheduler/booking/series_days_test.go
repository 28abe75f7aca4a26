package booking_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestWholeDaysStayWholeWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct {
		start, rule string
		hours       models.Seconds
		want        string
	}{
		{"2027-03-27 00:00", "FREQ=DAILY;COUNT=4", 24, "[24h 23h 24h 24h]"},
		{"2027-03-28 00:00", "FREQ=DAILY;COUNT=2", 23, "[23h 24h]"},
		{"2027-10-30 00:00", "FREQ=DAILY;COUNT=3", 24, "[24h 25h 24h]"},
		{"2027-03-26 09:00", "FREQ=DAILY;COUNT=3", 24, "[24h 23h 24h]"},
		{"2027-03-20 00:00", "FREQ=WEEKLY;COUNT=2", 48, "[48h 47h]"},
		{"2027-03-20 12:00", "FREQ=WEEKLY;COUNT=2", 24, "[24h 24h]"},
	} {
		t.Run(c.start+" "+c.rule, func(t *testing.T) {
			w := NewWorld(t)
			req := South(4, 0, 1)
			req.Start, req.Duration = models.TimeOf(must.Get(time.ParseInLocation("2006-01-02 15:04", c.start, models.Zone("Europe/Berlin")))), c.hours*models.Hour
			req.Repeat = &models.Repeat{Rule: c.rule, TimeZone: "Europe/Berlin"}
			var lengths []models.Seconds
			for _, occurrence := range w.MustBook(req).Occurrences {
				lengths = append(lengths, occurrence.Length())
			}
			Equal(w, "lengths", fmt.Sprint(lengths), c.want)
		})
	}
}

func TestADayWhoseMidnightIsSkippedEndsAtTheNext(t *testing.T) {
	w := NewWorld(t)
	req := South(4, 0, 1)
	req.Start, req.Duration = models.TimeOf(time.Date(2027, time.September, 4, 0, 0, 0, 0, models.Zone("America/Santiago"))), models.Day
	req.Repeat = &models.Repeat{Rule: "FREQ=DAILY;COUNT=3", TimeZone: "America/Santiago"}
	var lengths []models.Seconds
	for _, occurrence := range w.MustBook(req).Occurrences {
		lengths = append(lengths, occurrence.Length())
	}
	Equal(w, "lengths", fmt.Sprint(lengths), "[24h 23h 24h]")
}

func TestWholeDaysThatAreMovedOverAChangeOfTheClocksStayWhole(t *testing.T) {
	w := NewWorld(t)
	midnight := func(day int) models.Time {
		return models.TimeOf(time.Date(2027, time.March, day, 0, 0, 0, 0, models.Zone("Europe/Berlin")))
	}
	req := South(4, 0, 1)
	req.Start, req.Duration, req.Repeat = midnight(20), models.Day, &models.Repeat{Rule: "FREQ=DAILY;COUNT=3", TimeZone: "Europe/Berlin"}
	first := w.MustBook(req)
	for _, day := range []int{27, 28, 20} {
		must.OK(w, w.TryAmend(first, models.Amendment{Start: new(midnight(day)), Reach: models.WholeSeries}))
		for i, b := range must.Get(w.Store.Series(w.Context(), first.SeriesID)).Bookings {
			Equal(w, fmt.Sprint("day ", day+i), b.Span, models.Span{Start: midnight(day + i), End: midnight(day + i + 1)})
		}
	}
}
