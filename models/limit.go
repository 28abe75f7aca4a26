package models

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"
)

// Measure is what a limit counts.
type Measure int

// The measures, with the unit of each.
const (
	CoresAtOnce Measure = iota
	GPUsAtOnce
	PoolAtOnce
	CreditsInPeriod   // millionths
	CoreTimeInPeriod  // core-seconds
	LongestBooking    // seconds
	FurthestAhead     // seconds
	OpenBookings      // bookings
	ApprovalByCredits // millionths
	ApprovalByCoreTime
	ApprovalDeadline // seconds
)

// Limit is one bound of a quota, which says whom it binds and who set it.
type Limit struct {
	Measure Measure
	Pool    string
	Most    int64
	Quota   *Quota
}

// Each lists the quota's limits, in the order of the measures.
func (q *Quota) Each() []Limit {
	var limits []Limit
	l := q.Limits
	limits = appendLimit(limits, q, CoresAtOnce, l.Cores, 1)
	limits = appendLimit(limits, q, GPUsAtOnce, l.GPUs, 1)
	for _, pool := range slices.Sorted(maps.Keys(l.Pools)) {
		limits = append(limits, Limit{PoolAtOnce, pool, int64(l.Pools[pool]), q})
	}
	limits = appendLimit(limits, q, CreditsInPeriod, l.Credits, 1)
	limits = appendLimit(limits, q, CoreTimeInPeriod, l.CoreHours, int64(Hour))
	limits = appendLimit(limits, q, LongestBooking, l.Longest, 1)
	limits = appendLimit(limits, q, FurthestAhead, l.Ahead, 1)
	limits = appendLimit(limits, q, OpenBookings, l.Open, 1)
	limits = appendLimit(limits, q, ApprovalByCredits, l.ApproveAboveCredits, 1)
	limits = appendLimit(limits, q, ApprovalByCoreTime, l.ApproveAboveCoreHours, int64(Hour))
	return appendLimit(limits, q, ApprovalDeadline, l.ApproveWithin, 1)
}

func appendLimit[N ~int | ~int64](limits []Limit, q *Quota, measure Measure, most *N, unit int64) []Limit {
	if most == nil {
		return limits
	}
	return append(limits, Limit{Measure: measure, Most: int64(*most) * unit, Quota: q})
}

// Period is the one over which the limit counts, if it counts over one.
func (l Limit) Period() Period { return cmp.Or(l.Quota.Limits.Period, PerMonth) }

// What names the thing that is counted.
func (l Limit) What() string {
	return [...]string{
		"cores", "GPUs", l.Pool, "credits", "core-hours", "time for one booking", "time ahead", "open bookings",
		"credits", "core-hours", "time",
	}[l.Measure]
}

// Field names the limit in a form.
func (l Limit) Field() string {
	return [...]string{
		"cores", "gpus", "pool." + l.Pool, "credits", "core_hours", "longest", "ahead", "open",
		"approve_above_credits", "approve_above_core_hours", "approve_within",
	}[l.Measure]
}

// Rough is Amount with credits cut to the hundredth, for reading at a glance.
func (l Limit) Rough(n int64) string {
	if l.Measure == CreditsInPeriod {
		n -= n % int64(Credit/100)
	}
	return l.Amount(n)
}

// Amount writes an amount of the limit's measure, without naming it.
func (l Limit) Amount(n int64) string {
	switch l.Measure {
	case CreditsInPeriod, ApprovalByCredits:
		return Credits(n).String()
	case CoreTimeInPeriod, ApprovalByCoreTime:
		return decimal.NewFromInt(n).DivRound(decimal.NewFromInt(int64(Hour)), 2).String()
	case LongestBooking, FurthestAhead, ApprovalDeadline:
		if length := Seconds(n); length >= Day && length%Day == 0 {
			return Count(length/Day, "day")
		}
		return Seconds(n).String()
	}
	return strconv.FormatInt(n, 10)
}

// String reads as a rule: "at most 64 cores at once".
func (l Limit) String() string {
	most := l.Amount(l.Most)
	switch l.Measure {
	case PoolAtOnce:
		return fmt.Sprintf("at most %s of %s at once", most, l.Pool)
	case CreditsInPeriod, CoreTimeInPeriod:
		return fmt.Sprintf("at most %s %s a %s", most, l.What(), l.Period())
	case LongestBooking:
		return "bookings of at most " + most
	case FurthestAhead:
		return "booked at most " + most + " ahead"
	case OpenBookings:
		return "at most " + Count(l.Most, "open booking")
	case ApprovalByCredits, ApprovalByCoreTime:
		return fmt.Sprintf("an admin's approval above %s %s", most, l.What())
	case ApprovalDeadline:
		return "approval decided within " + most
	}
	return fmt.Sprintf("at most %s %s at once", most, l.What())
}

// Origin says whom the limit binds and who set it.
func (l Limit) Origin() string {
	whom := map[QuotaLevel]string{CommunityQuota: "for the whole community", DefaultQuota: "for each member", MemberQuota: "for this member"}
	return whom[l.Quota.Level] + ", set by " + l.Quota.SetBy
}

// Allowance is how much of a limit is taken: now, or in the present period.
type Allowance struct {
	Limit
	// Counted is false for a limit on single bookings, of which nothing is ever taken.
	Counted bool
	Taken   int64
}

// Left is what remains, which is nothing under a limit that was lowered too far.
func (h Allowance) Left() int64 { return max(0, h.Most-h.Taken) }
