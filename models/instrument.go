package models

import (
	"slices"
	"sort"
	"strings"
	"time"
	"unicode"
)

// Limits of an instrument's rules.
const (
	MaxQuestions  = 8
	MaxClosedDays = 200
	// CheckInOpens is how long before its start a booking can be checked in.
	CheckInOpens = 15 * Minute
)

// CostCode is the key of the answer by which bills are divided.
const CostCode = "cost_code"

// PoolQuestion is asked of each booking of a pool, in its operator's words.
type PoolQuestion string

const optionalMark = "(optional)"

// IsOptional reports whether it may be left unanswered.
func (q PoolQuestion) IsOptional() bool {
	return strings.HasSuffix(strings.ToLower(string(q)), optionalMark)
}

// Key names its answer: "Cost code" is cost_code.
func (q PoolQuestion) Key() string {
	words := strings.FieldsFunc(strings.TrimSuffix(strings.ToLower(string(q)), optionalMark), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(words, "_")
}

// Training lets someone book an instrument that needs it.
type Training struct {
	PoolID   ID `gorm:"primaryKey;autoIncrement:false"`
	PersonID ID `gorm:"primaryKey;autoIncrement:false"`
	// Until is Forever if it does not run out.
	Until      Time
	RecordedBy string
	RecordedAt Time
	Person     Person `gorm:"-"`
}

// CheckIn is how a booking stands whose instrument needs someone to turn up.
type CheckIn struct {
	// Within is the instrument's, as it was when the booking was made.
	Within Seconds `json:"within"`
	At     Time    `json:"at,omitempty"`
	// Missed says that the booking was released for want of it.
	Missed bool `json:"missed,omitempty"`
	// Unchosen says that its owner did not choose its time, so that missing it costs no fee.
	Unchosen bool `json:"unchosen,omitempty"`
}

// AwaitsCheckIn reports whether nobody has yet turned up for a booking that needs it.
func (b *Booking) AwaitsCheckIn() bool {
	return b.CheckIn != nil && b.CheckIn.At == 0 && b.Cancellable()
}

// CheckInTime is when a booking that needs it can be checked in. A late start gives as much longer.
func (b *Booking) CheckInTime() Span {
	return Span{b.Start.Add(-CheckInOpens), max(b.Start, b.StartedAt).Add(b.CheckIn.Within)}
}

// ExcuseOwner is for a booking whose time someone else has chosen. Its owner can give that up for nothing.
func (b *Booking) ExcuseOwner() {
	b.ForNow, b.CancelFee = true, 0
	if b.CheckIn != nil {
		b.CheckIn.Unchosen = true
	}
}

// ManagedBy reports whether the actor may move or cancel the booking only as an operator of one of its sites.
func (b *Booking) ManagedBy(a Actor) bool { return !b.ChangeableBy(a) && b.IsAtSiteOf(a) }

// OverruledBy reports whether a change by the actor is its site's doing, whatever other roles they have. That costs its owner no fee.
func (b *Booking) OverruledBy(a Actor) bool { return !b.OwnedBy(a) && b.IsAtSiteOf(a) }

// RetimeableBy reports whether the actor may move or cancel the booking, in any role.
func (b *Booking) RetimeableBy(a Actor) bool { return b.ChangeableBy(a) || b.IsAtSiteOf(a) }

// IsAtSiteOf reports whether the actor operates a site at which the booking holds something, or did.
func (b *Booking) IsAtSiteOf(a Actor) bool {
	return b.Queue != nil && a.Operates(b.Queue.SiteID) || slices.ContainsFunc(b.FormerSites, a.Operates) ||
		slices.ContainsFunc(b.Holds, func(h Hold) bool { return a.Operates(h.SiteID) })
}

// NextOpen is the first start, from a time, at which a length fits within the opening hours and off the closed days. It may be Forever.
func (r *PoolRules) NextOpen(from Time, length Seconds) Time {
	from = r.Hours.Next(from, length)
	for _, closed := range r.Closed {
		if from < Forever && closed.Overlaps(SpanOf(from, length)) {
			from = r.Hours.Next(closed.End, length)
		}
	}
	return from
}

// NextOnGrid is the first start that the grid allows, from a time on. It is counted from midnight on the pool's clocks.
func (r *PoolRules) NextOnGrid(from Time) Time {
	if r.Grid == 0 {
		return from
	}
	// A step across a change of the clocks can land between two starts.
	for {
		hour, minute, second := from.In(Zone(r.TimeZone)).Clock()
		past := Seconds(3600*hour+60*minute+second) % r.Grid
		if past == 0 {
			return from
		}
		from = from.Add(r.Grid - past)
	}
}

// ClosedDuring gives the stretches of a span in which the pool is closed, in order.
func (r *PoolRules) ClosedDuring(span Span) (closed []Span) {
	for from := span.Start; from < span.End; {
		opens := min(r.NextOpen(from, 1), span.End)
		if opens > from {
			closed = append(closed, Span{from, opens})
		}
		from = opens + 1 + Time(sort.Search(int(max(0, span.End-opens-1)), func(n int) bool { return r.NextOpen(opens, Seconds(n+2)) != opens }))
	}
	return closed
}

// ClosedDays writes them as an operator does: "2027-05-01", or "2027-12-24..2027-12-31".
func (r *PoolRules) ClosedDays() (days []string) {
	day := func(t Time) string { return t.In(Zone(r.TimeZone)).Format(time.DateOnly) }
	for _, closed := range r.Closed {
		days = append(days, strings.Join(slices.Compact([]string{day(closed.Start), day(closed.End - 1)}), ".."))
	}
	return days
}
