// Package recurrence turns a rule into the starts of a series. It knows nothing of the calendar.
package recurrence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/berth-portal/berth/models"
)

// shift moves dates by whole cycles of the calendar, to near the year 9999. The library looks for a next
// occurrence until then whatever it is told, and for a rule that has none this is what keeps that short.
const shift = 19 * 400

// Start is when an occurrence does. Note is set if the clocks skip that time, or pass it twice.
type Start struct {
	At   models.Time
	Note string
	// skipped is how much later than was asked the clocks show at the start.
	skipped time.Duration
}

func startOnClocks(wall time.Time, zone *time.Location) Start {
	at, note := models.OnClocks(wall, zone)
	return Start{models.TimeOf(at), note, models.Reading(models.TimeOf(at), zone).Sub(wall)}
}

// Expand gives the starts of a rule from a first time on. Its errors are for whoever wrote the rule.
func Expand(rule string, first models.Time, zone *time.Location) ([]Start, error) {
	option, until, err := parse(rule, zone)
	if err != nil {
		return nil, err
	}
	reading := models.Reading(first, zone)
	count := option.Count
	option.Dtstart, option.Count = reading.AddDate(shift, 0, 0), 0
	followTheStandard(option)
	parsed, err := rrule.NewRRule(*option)
	if err != nil {
		return nil, unreadable(err)
	}
	var starts []Start
	for next := parsed.Iterator(); count == 0 || len(starts) < count; {
		shifted, more := next()
		if !more {
			break
		}
		wall := shifted.AddDate(-shift, 0, 0)
		if wall.Before(reading) {
			continue
		}
		start := Start{At: first}
		if !wall.Equal(reading) {
			start = startOnClocks(wall, zone)
		}
		if start.At > until {
			break
		}
		if len(starts) == models.MaxOccurrences {
			return nil, fmt.Errorf("a series has at most %d occurrences; end it sooner", models.MaxOccurrences)
		}
		starts = append(starts, start)
	}
	if len(starts) == 0 || len(starts) < count {
		return nil, errors.New("no dates from the start on match it, or too few; check its days and its end")
	}
	return starts, nil
}

// followTheStandard rewrites the rules that the library reads otherwise than iCalendar does. It may move the start back.
func followTheStandard(option *rrule.ROption) {
	weekdays := []rrule.Weekday{rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR, rrule.SA, rrule.SU}
	startDay := (int(option.Dtstart.Weekday()) + 6) % 7
	namesNoDay := option.Byweekday == nil && option.Bymonthday == nil && option.Byyearday == nil
	if namesNoDay && (option.Freq == rrule.WEEKLY || option.Byweekno != nil) {
		option.Byweekday = weekdays[startDay : startDay+1]
	}
	// BYSETPOS counts from the start of the week, and the library would count from the series'.
	if option.Freq == rrule.WEEKLY {
		option.Dtstart = option.Dtstart.AddDate(0, 0, -(startDay-option.Wkst.Day()+7)%7)
	}
	// BYDAY=MO,1FR means the days that are either, and the library would take those that are both.
	if !slices.ContainsFunc(option.Byweekday, isNumbered) {
		return
	}
	var numbered []rrule.Weekday
	for _, day := range option.Byweekday {
		if isNumbered(day) {
			numbered = append(numbered, day)
			continue
		}
		for n := range mostWeeks(option) {
			numbered = append(numbered, day.Nth(n+1))
		}
	}
	option.Byweekday = numbered
}

func isNumbered(day rrule.Weekday) bool { return day.N() != 0 }

// mostWeeks is that of a month or of a year, whichever the rule's numbered weekdays count in.
func mostWeeks(option *rrule.ROption) int {
	if option.Freq == rrule.YEARLY && option.Bymonth == nil {
		return 53
	}
	return 5
}

// parse keeps the end apart, since the library is given readings of a clock and the end may be in UTC.
func parse(rule string, zone *time.Location) (option *rrule.ROption, until models.Time, err error) {
	rule = strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(rule)), ";")
	if len(rule) > models.MaxRuleLength {
		return nil, 0, fmt.Errorf("use at most %d characters", models.MaxRuleLength)
	}
	if option, err = rrule.StrToROptionInLocation(rule, zone); err != nil {
		return nil, 0, unreadable(err)
	}
	switch {
	case !option.Dtstart.IsZero():
		err = errors.New("leave DTSTART out: the booking's start is the first")
	case option.Freq > rrule.DAILY || len(option.Byhour) > 1 || len(option.Byminute) > 1 || len(option.Bysecond) > 1:
		err = errors.New("a series repeats at most once a day; use FREQ=DAILY or slower, and a series for each time of day")
	case option.Count == 0 && option.Until.IsZero():
		err = errors.New("it never ends; give it a COUNT or an UNTIL")
	case option.Count != 0 && !option.Until.IsZero():
		err = errors.New("give it a COUNT or an UNTIL, not both")
	case option.Count < 0 || option.Count > models.MaxOccurrences:
		err = fmt.Errorf("use a COUNT from 1 to %d", models.MaxOccurrences)
	case option.Interval < 0 || option.Interval > models.MaxOccurrences || option.Interval == 0 && strings.Contains(rule, "INTERVAL"):
		err = fmt.Errorf("use an INTERVAL from 1 to %d", models.MaxOccurrences)
	case option.Byeaster != nil:
		err = errors.New("BYEASTER is not part of iCalendar; name the dates another way")
	case option.Freq > rrule.MONTHLY && slices.ContainsFunc(option.Byweekday, isNumbered):
		err = errors.New("a numbered weekday could be that of the month or every so many weeks; use FREQ=MONTHLY, or an INTERVAL and no number")
	case strings.Count(rule, "COUNT=") > 1 || strings.Count(rule, "UNTIL=") > 1 || strings.Count(rule, "BYDAY=") > 1:
		err = errors.New("give each of COUNT, UNTIL and BYDAY once, and several days with commas between them")
	case !weekdaysExist(option):
		err = errors.New("a month has at most five of each weekday; use a number from 1 to 5, or -1 for the last")
	}
	until = models.Forever
	if !option.Until.IsZero() {
		until = models.TimeOf(option.Until)
		// A date alone takes in all of that day.
		if _, text, _ := strings.Cut(rule, "UNTIL="); !strings.HasPrefix(text[min(len(text), len("20060102")):], "T") {
			until = models.TimeOf(option.Until.AddDate(0, 0, 1)) - 1
		}
	}
	option.Until = time.Time{}
	return option, until, err
}

// weekdaysExist rules out the likes of a month's ninth Monday, for which the library reads past the end of its tables.
func weekdaysExist(option *rrule.ROption) bool {
	for _, day := range option.Byweekday {
		if n := day.N(); max(n, -n) > mostWeeks(option) {
			return false
		}
	}
	return true
}

func unreadable(err error) error {
	return fmt.Errorf("it cannot be read (%.80s); write it like FREQ=WEEKLY;BYDAY=MO,TH;COUNT=10", err.Error())
}

// Shifted moves a start as another was moved: by as many days, and to the same time on a zone's clocks.
func Shifted(start, from, to models.Time, zone *time.Location) Start {
	if start == from || from == to {
		return Start{At: start + to - from}
	}
	date := func(t models.Time) time.Time { return models.Reading(t, zone).Truncate(24 * time.Hour) }
	return startOnClocks(models.Reading(to, zone).Add(date(start).Sub(date(from))), zone)
}
