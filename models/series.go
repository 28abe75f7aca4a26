package models

// Limits of a series.
const (
	MaxOccurrences = 1000
	MaxRuleLength  = 1000
)

// Repeat makes a request one for a series.
type Repeat struct {
	// Rule is an iCalendar RRULE, whose occurrences keep the time on the clocks of the TimeZone.
	Rule, TimeZone string
	// SkipClashes books those that fit. Otherwise one that does not refuses them all.
	SkipClashes bool
	// Alike keeps each part to one class of host.
	Alike bool
}

// Series is the rule by which some bookings were made.
type Series struct {
	ID             ID
	Rule, TimeZone string
	// Bookings are in order of time, and are filled in when it is read.
	Bookings []Booking `gorm:"-"`
}

// Occurrence is one time in a series.
type Occurrence struct {
	// BookingID is none in an offer for a new series.
	BookingID ID
	Span
	Cost Credits
	// Clash says why it cannot be had, if it cannot. Note says how a doubtful time was read.
	Clash []Shortage
	Note  string
}

// Clashes counts the occurrences that cannot be had.
func Clashes(occurrences []Occurrence) (n int) {
	for _, o := range occurrences {
		if o.Clash != nil {
			n++
		}
	}
	return n
}

// CostOf adds up some occurrences.
func CostOf(occurrences []Occurrence) (cost Credits) {
	for _, o := range occurrences {
		cost += o.Cost
	}
	return cost
}

// Reach says which occurrences of a series a change or a cancellation is for.
type Reach string

// The reaches. Left out, it is the one booking.
const (
	ThisOne      Reach = "one"
	AndFollowing Reach = "following"
	WholeSeries  Reach = "all"
)

// Several reports whether it goes beyond the one booking.
func (r Reach) Several() bool { return r == AndFollowing || r == WholeSeries }
