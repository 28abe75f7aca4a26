package models

import (
	"slices"
	"strings"
	"time"
)

const (
	minutesPerDay  = 24 * 60
	minutesPerWeek = 7 * minutesPerDay
)

// Hours are the times of the week at which something may be used, on the clocks
// of a zone. The zero Hours are all the time.
type Hours struct {
	// Text is as it was typed. Open decides what it means: see Doubtful.
	Text     string `json:"text,omitempty"`
	TimeZone string `json:"time_zone,omitempty"`
	// Open are stretches of minutes from Monday 00:00, in order and apart. The last may run into the next week.
	Open [][2]int `json:"open,omitempty"`
}

// Always reports whether the hours leave nothing out.
func (h Hours) Always() bool { return len(h.Open) == 0 }

func (h Hours) String() string {
	if h.Text == "" {
		return "at all times"
	}
	return h.Written() + " (" + h.TimeZone + ")"
}

// Doubtful reports whether ParseHours would refuse the text, or read it otherwise than it was stored.
func (h Hours) Doubtful() bool {
	read, err := ParseHours(h.Text, h.TimeZone)
	return err != nil || !slices.Equal(read.Open, h.Open)
}

// Written gives a text that ParseHours reads as these hours. Doubtful ones are spelt out day by day.
func (h Hours) Written() string {
	if !h.Doubtful() {
		return h.Text
	}
	var clauses []string
	for first, last := 0, 0; first < len(weekdays); first = last + 1 {
		times := h.timesOn(first)
		for last = first; last+1 < len(weekdays) && h.timesOn(last+1) == times; {
			last++
		}
		days := dayName(first)
		if last > first {
			days += "-" + dayName(last)
		}
		if times != "" {
			clauses = append(clauses, days+" "+times)
		}
	}
	return strings.Join(clauses, ", ")
}

// dayName counts from Monday, as timesOn does.
func dayName(day int) string { return time.Weekday((day + 1) % 7).String()[:3] }

func (h Hours) timesOn(day int) string {
	if h.Always() {
		return allDay
	}
	var times []string
	// The week's last stretch may run into the next week.
	for _, midnight := range []int{day*minutesPerDay + minutesPerWeek, day * minutesPerDay} {
		for _, open := range h.Open {
			if from, to := max(open[0]-midnight, 0), min(open[1]-midnight, minutesPerDay); from < to {
				times = append(times, timesText(from, to))
			}
		}
	}
	return strings.Join(times, ", ")
}

// WereTyped reports whether the hours were stored from this text.
func (h Hours) WereTyped(text string) bool { return h.Text == tidyHours(text) }

// Next is the first start, from a time, at which a length fits within one open
// stretch. It is Forever if the length never does.
func (h Hours) Next(from Time, length Seconds) Time {
	if h.Always() {
		return from
	}
	zone := Zone(h.TimeZone)
	local := from.In(zone)
	monday := local.Day() - (int(local.Weekday())+6)%7
	at := func(week, minute int) Time {
		return TimeOf(time.Date(local.Year(), local.Month(), monday+7*week, 0, minute, 0, 0, zone))
	}
	// A week more than is needed, in case the clocks change in one.
	for week := -1; week <= 2; week++ {
		for _, open := range h.Open {
			if start := max(from, at(week, open[0])); start.Add(length) <= at(week, open[1]) {
				return start
			}
		}
	}
	return Forever
}
