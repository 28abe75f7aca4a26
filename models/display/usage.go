package display

import (
	"github.com/berth-portal/berth/models"
)

// Usage is how a community stands against its budgets and its quotas.
type Usage struct {
	UseReport
	// Limits are the community's own, and Default binds each member.
	Limits    []models.Allowance
	Default   []models.Limit
	Contracts []BurnDown
}

// UseReport is who in a community has spent and booked what, from one month to another.
type UseReport struct {
	models.Community
	Inventory   *models.Inventory
	First, Last models.Month
	// People are the members, and then those who have left and have a part of the sums.
	People []MemberUse
	Sites  []SiteUse
	// Recent says that the months are near enough for core time and outside jobs to be known.
	Recent bool
}

// Span is all of its months.
func (r *UseReport) Span() models.Span {
	return models.Span{Start: r.First.Span().Start, End: r.Last.Span().End}
}

// Total adds up the people.
func (r *UseReport) Total() (total MemberUse) {
	for _, m := range r.People {
		total.Used, total.Committed, total.Later = total.Used+m.Used, total.Committed+m.Committed, total.Later+m.Later
		total.CoreTime, total.Open = total.CoreTime+m.CoreTime, total.Open+m.Open
	}
	return total
}

// MemberUse is one person's part of a report. One who has left has no grants.
type MemberUse struct {
	models.Member
	// Ends is when the membership does, if it does.
	Ends models.Time
	// Used is their part of the months' statements. Committed is set aside for what starts in those months, and Later for what starts after them.
	Used, Committed, Later models.Credits
	// Outside is the part of Used that is for jobs which they submitted to a cluster themselves.
	Outside models.Credits
	// CoreTime is what falls in the months, used or still to come. Queued work counts as it does in quotas.
	CoreTime models.Seconds
	// Open counts the bookings for which credit is committed, then or later.
	Open int
	// Exception is the member's own quota, and Cap the limit on credits that binds them, if those are in force.
	Exception *models.Quota
	Cap       *models.Limit
}

// SiteUse is one provider's part of a report.
type SiteUse struct {
	SiteTotals
	Committed models.Credits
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
