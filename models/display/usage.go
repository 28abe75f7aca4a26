package display

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Usage is how a community stands against its budgets and its quotas.
type Usage struct {
	models.Community
	// Month is the period over which members' use is summed.
	Month models.Span
	// Limits are the community's own, and Default binds each member.
	Limits    []models.Allowance
	Default   []models.Limit
	Contracts []BurnDown
	Members   []MemberUse
	// Former are people who have left, and still have use this month or bookings to come.
	Former []MemberUse
}

// Total adds up the members, and those who have left.
func (u *Usage) Total() (total MemberUse) {
	for _, m := range slices.Concat(u.Members, u.Former) {
		total.Used, total.Committed = total.Used+m.Used, total.Committed+m.Committed
		total.CoreTime, total.Open = total.CoreTime+m.CoreTime, total.Open+m.Open
	}
	return total
}

// MemberUse is one member's share.
type MemberUse struct {
	models.Member
	// Ends is when the membership does, if it does.
	Ends models.Time
	// Used is their part of the month's statements, and Committed of what the contracts have set aside.
	Used, Committed models.Credits
	// Outside is the part of Used that is for jobs which they submitted to a cluster themselves.
	Outside models.Credits
	// CoreTime is what falls in the month, used or still to come.
	CoreTime models.Seconds
	Open     int
	// Exception is the member's own quota, if one is in force.
	Exception *models.Quota
}

// BurnDown is a contract's budget over time.
type BurnDown struct {
	models.Contract
	// Users are the members who may use it, if it is restricted.
	Users []models.ID
	// Days has a point for each midnight, UTC, from a month ago. There are none without a budget.
	Days []BudgetDay
	// PerDay is the recent rate of spending.
	PerDay models.Credits
	// RunsOut is the day on which nothing is left at that rate, if that comes before the contract's end.
	RunsOut models.Time
}

// BudgetDay is what is left of a budget at a time, once every booking that has ended by then is paid.
type BudgetDay struct {
	At models.Time
	// Booked counts only what is booked. Forecast also goes on spending at the recent rate.
	Booked, Forecast models.Credits
}

// QuotaDetail is one quota with what surrounds it, for whoever edits it.
type QuotaDetail struct {
	Community models.Community
	Quota     models.Quota
	// Member is whose exception it is, if it is one, with the end of their membership and their bookings after it.
	Member   *models.Member
	Ends     models.Time
	AfterEnd []models.Booking
	// Above are the limits that apply besides: the community's, and for an exception the default's.
	Above []models.Limit
	Pools []models.Pool
	// Over are the soonest of the bookings that the limits in force would not admit today, of OverCount in all.
	Over      []models.Booking
	OverCount int
}

// UseReport is who in a community has spent and booked what, from one month to another.
type UseReport struct {
	Community   models.Community
	Inventory   *models.Inventory
	First, Last models.Month
	People      []PersonUse
	Sites       []SiteTotals
}

// Total adds up the people.
func (r *UseReport) Total() (total models.Balance) {
	for _, p := range r.People {
		total.Used, total.Committed = total.Used+p.Used, total.Committed+p.Committed
	}
	return total
}

// PersonUse is one person's part of a report.
type PersonUse struct {
	models.Person
	models.Balance
	// Cap is the limit on credits that binds them now, if any does.
	Cap *models.Limit
	// Former says that they are no longer a member.
	Former bool
}
