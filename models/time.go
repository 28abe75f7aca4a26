package models

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Time is whole seconds since the Unix epoch. Zero means not set.
type Time int64

// Forever is later than any booking, and small enough to add a length to.
const Forever Time = math.MaxInt64 / 4

// TimeOf drops the fraction of a second.
func TimeOf(t time.Time) Time { return Time(t.Unix()) }

// In gives the time on the clocks of a zone.
func (t Time) In(zone *time.Location) time.Time { return time.Unix(int64(t), 0).In(zone) }

// UTC gives the time in UTC.
func (t Time) UTC() time.Time { return t.In(time.UTC) }

// Add gives the time that much later.
func (t Time) Add(s Seconds) Time { return t + Time(s) }

// String writes RFC 3339, in UTC.
func (t Time) String() string { return t.UTC().Format(time.RFC3339) }

// Seconds is a length of time.
type Seconds int64

// Lengths of time. A day is 24 hours, whatever the clocks do.
const (
	Minute Seconds = 60
	Hour           = 60 * Minute
	Day            = 24 * Hour
)

// Without its space, "1 30m" would be 130 minutes.
var spaceInNumber = regexp.MustCompile(`\d +\d`)

// ParseSeconds reads a length written as in Go, such as "1h30m".
func ParseSeconds(text string) (Seconds, error) {
	d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || spaceInNumber.MatchString(text) {
		return 0, errors.New("write a length in hours, minutes and seconds, such as 2h or 1h30m")
	}
	if d%time.Second != 0 {
		return 0, errors.New("use whole seconds")
	}
	return Seconds(d / time.Second), nil
}

// Duration converts to the standard library's type.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }

// String writes the length as ParseSeconds reads it, without empty units: "1h30m".
func (s Seconds) String() string {
	if s <= 0 {
		return strconv.FormatInt(int64(s), 10) + "s"
	}
	var text strings.Builder
	for i, n := range []Seconds{s / Hour, s % Hour / Minute, s % Minute} {
		if n > 0 {
			text.WriteString(strconv.FormatInt(int64(n), 10) + "hms"[i:i+1])
		}
	}
	return text.String()
}

// LengthText writes a length for people: "2 days 4 h" or "1 h 30 min". A form reads it back exactly.
func LengthText(length Seconds) string {
	var words []string
	if length >= 2*Day {
		words, length = append(words, Count(length/Day, "day")), length%Day
	}
	amounts := []Seconds{length / Hour, length % Hour / Minute, length % Minute}
	for i, unit := range []string{"h", "min", "s"} {
		if amounts[i] > 0 {
			words = append(words, fmt.Sprintf("%d %s", amounts[i], unit))
		}
	}
	if words == nil {
		return "0 min"
	}
	return strings.Join(words, " ")
}

// Span is the half-open stretch of time [Start, End).
type Span struct {
	Start Time `gorm:"column:starts_at" json:"start"`
	End   Time `gorm:"column:ends_at"   json:"end"`
}

// SpanOf gives the span of that length from start.
func SpanOf(start Time, length Seconds) Span { return Span{start, start.Add(length)} }

// Length is the time from start to end.
func (s Span) Length() Seconds { return Seconds(s.End - s.Start) }

// Contains reports whether the span includes the instant.
func (s Span) Contains(t Time) bool { return s.Start <= t && t < s.End }

// Overlaps reports whether the spans share an instant.
func (s Span) Overlaps(other Span) bool { return s.Start < other.End && other.Start < s.End }

// Within gives the part of the span that lies inside another, which it must overlap.
func (s Span) Within(other Span) Span {
	return Span{max(s.Start, other.Start), min(s.End, other.End)}
}

// ParseMoment reads a date, or a date and a time, as a spreadsheet has it. Without an offset it is on a zone's clocks.
func ParseMoment(text string, zone *time.Location) (Time, error) {
	var t time.Time
	var err error
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04Z07:00", "2006-01-02 15:04 -0700"} {
		if t, err = time.Parse(layout, text); err == nil {
			break
		}
	}
	if err != nil {
		if t, err = ParseReading(text); err == nil {
			t, _ = OnClocks(t, zone) // The preview shows the offset that was taken.
		}
	}
	if err != nil || t.Year() < 2000 {
		return 0, errors.New("write a date with its year in full, such as 2027-03-22 or 2027-03-22 09:00")
	}
	return TimeOf(t), nil
}
