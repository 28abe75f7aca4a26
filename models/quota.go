package models

import (
	"math/bits"
	"time"
)

// QuotaLevel says whom a quota binds, and so who may set it.
type QuotaLevel string

// The levels.
const (
	// CommunityQuota binds all of a community's bookings together. Operators set it.
	CommunityQuota QuotaLevel = "community"
	// DefaultQuota binds each member, new ones included. The community's admins set it.
	DefaultQuota QuotaLevel = "default"
	// MemberQuota is an exception: each limit that it has replaces the default's, for one member.
	MemberQuota QuotaLevel = "member"
)

// Quota is some limits, with who set them.
type Quota struct {
	ID          ID
	CommunityID ID
	Level       QuotaLevel
	PersonID    ID
	Limits      Limits `gorm:"serializer:json"`
	// Expires ends an exception. It covers only bookings that are over by then.
	Expires Time
	SetBy   string
	SetAt   Time
}

// TableName tells GORM that the word is no plural.
func (*Quota) TableName() string { return "quotas" }

// Limits are bounds on booking. What is nil is not limited.
type Limits struct {
	// Cores, GPUs and Pools (by name) are the most held at once.
	Cores *int           `json:"cores,omitempty"`
	GPUs  *int           `json:"gpus,omitempty"`
	Pools map[string]int `json:"pools,omitempty"`
	// Credits and CoreHours are the most in each Period. A booking counts in each for the time that it has there.
	Credits   *Credits `json:"credits,omitempty"`
	CoreHours *int     `json:"core_hours,omitempty"`
	Period    Period   `json:"period,omitempty"`
	Longest   *Seconds `json:"longest,omitempty"`
	Ahead     *Seconds `json:"ahead,omitempty"`
	// Open is the most bookings that have not ended.
	Open *int `json:"open,omitempty"`

	// A booking above either threshold waits for an admin of the community, for at most ApproveWithin.
	ApproveAboveCredits   *Credits `json:"approve_above_credits,omitempty"`
	ApproveAboveCoreHours *int     `json:"approve_above_core_hours,omitempty"`
	ApproveWithin         *Seconds `json:"approve_within,omitempty"`
}

// Period is a unit of the calendar, in UTC. None means a month.
type Period string

// The periods.
const (
	PerDay     Period = "day"
	PerWeek    Period = "week"
	PerMonth   Period = "month"
	PerQuarter Period = "quarter"
	PerYear    Period = "year"
)

// Around is the period that contains a time. Weeks begin on Monday.
func (p Period) Around(t Time) Span {
	year, month, day := t.UTC().Date()
	months, days := 0, 0
	switch p {
	case PerDay:
		days = 1
	case PerWeek:
		day, days = day-(int(t.UTC().Weekday())+6)%7, 7
	case PerQuarter:
		month, day, months = month-(month-1)%3, 1, 3
	case PerYear:
		month, day, months = time.January, 1, 12
	default:
		day, months = 1, 1
	}
	start := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	return Span{TimeOf(start), TimeOf(start.AddDate(0, months, days))}
}

// Use is a booking as quotas count it. Work that waits in a queue has a span from zero.
type Use struct {
	BookingID   ID `json:"booking"`
	CommunityID ID `json:"community"`
	PersonID    ID `json:"person"`
	ContractID  ID `json:"contract"`
	Span
	Cores int            `json:"cores,omitempty"`
	GPUs  int            `json:"gpus,omitempty"`
	Pools map[string]int `json:"pools,omitempty"`
	Cost  Credits        `json:"cost,omitempty"`
	// Application tells how many jobs it is on a cluster.
	Application string `json:"application,omitempty"`
	// Each is a block's share.
	Each *Share `json:"each,omitempty"`
	// RenewalCost is the part of the Cost that the contract's renewal pays.
	RenewalID   ID      `json:"renewal,omitempty"`
	RenewalCost Credits `json:"renewal_cost,omitempty"`
}

// CostTo is how much of the cost a contract pays.
func (u *Use) CostTo(contract ID) Credits {
	switch contract {
	case u.ContractID:
		return u.Cost - u.RenewalCost
	case u.RenewalID:
		return u.RenewalCost
	}
	return 0
}

// Waits reports whether the booking has no time yet.
func (u *Use) Waits() bool { return u.Start == 0 }

// CostIn is the share of the cost that falls in a span which the booking
// overlaps. The shares of adjoining spans add up exactly.
func (u *Use) CostIn(span Span) Credits {
	paidBy := func(t Time) Credits {
		high, low := bits.Mul64(uint64(u.Cost), uint64(t-u.Start))
		share, _ := bits.Div64(high, low, uint64(u.Length()))
		return Credits(share)
	}
	inside := u.Within(span)
	return paidBy(inside.End) - paidBy(inside.Start)
}

// CoreTimeIn is the core-seconds that fall in a span which the booking overlaps.
func (u *Use) CoreTimeIn(span Span) Seconds { return Seconds(u.Cores) * u.Within(span).Length() }

// Approval is a yes that a pending booking needs.
type Approval struct {
	// Scope is the role that can give it. Operators can give any.
	Scope
	// From and Why complete "It needs approval from …, since …".
	From, Why string
	// GivenBy is who gave it, once someone has.
	GivenBy string `json:",omitempty"`
	// OfWorkflow says that it is the booking's workflow that needs it, and that one answer is for all of that.
	OfWorkflow bool `json:",omitempty"`
}

// CanGive reports whether the actor has the role that the approval needs.
func (a Approval) CanGive(actor Actor) bool { return actor.IsOperator() || actor.has(a.Scope) }

// Awaited names those whose approval is missing.
func Awaited(approvals []Approval) (from []string) {
	for _, a := range approvals {
		if a.GivenBy == "" {
			from = append(from, a.From)
		}
	}
	return from
}
