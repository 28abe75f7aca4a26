package models

import (
	"iter"
	"time"
)

// Month is a month of the calendar in UTC, as its first second. Zero means none.
type Month Time

const monthLayout = "2006-01"

// MonthOf gives the month that contains a time.
func MonthOf(t Time) Month { return Month(PerMonth.Around(t).Start) }

// ParseMonth reads "2027-03" from an address. Anything unreadable names nothing.
func ParseMonth(text string) (Month, error) {
	t, err := time.Parse(monthLayout, text)
	if err != nil || t.Unix() <= 0 {
		return 0, ErrNotFound
	}
	return Month(t.Unix()), nil
}

// Span is the whole month.
func (m Month) Span() Span { return PerMonth.Around(Time(m)) }

// Add gives the month so many later.
func (m Month) Add(months int) Month { return Month(Time(m).UTC().AddDate(0, months, 0).Unix()) }

// String writes the month as ParseMonth reads it.
func (m Month) String() string { return Time(m).UTC().Format(monthLayout) }

// Name writes "March 2027".
func (m Month) Name() string { return Time(m).UTC().Format("January 2006") }

// ByMonth cuts a span at the ends of months.
func (s Span) ByMonth() iter.Seq2[Month, Span] {
	return func(yield func(Month, Span) bool) {
		for rest := s; rest.Length() > 0; {
			month := MonthOf(rest.Start)
			piece := rest.Within(month.Span())
			rest.Start = piece.End
			if !yield(month, piece) {
				return
			}
		}
	}
}
