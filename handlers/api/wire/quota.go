package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// Limits are models.Limits. What is left out is not limited.
type Limits struct {
	Cores     *int           `json:"cores,omitempty" doc:"At once; so are gpus and pools." name:"cores" placeholder:"N" help:"The most at once."`
	GPUs      *int           `json:"gpus,omitempty" name:"gpus" placeholder:"N" help:"Likewise."`
	Pools     map[string]int `json:"pools,omitempty" name:"pool" placeholder:"NAME=N" help:"Likewise."`
	Credits   *string        `json:"credits,omitempty" doc:"In each period; so are core_hours." name:"credits" placeholder:"CREDITS" help:"The most in each period."`
	CoreHours *int           `json:"core_hours,omitempty" name:"core-hours" placeholder:"N" help:"Likewise."`
	Period    string         `json:"period,omitempty" doc:"day, week, month, quarter or year, in UTC. By default a month." name:"period" placeholder:"UNIT" help:"day, week, month, quarter or year. Default: month."`
	Longest   *string        `json:"longest,omitempty" example:"48h" name:"longest" placeholder:"LENGTH" help:"The longest booking."`
	Ahead     *string        `json:"ahead,omitempty" doc:"From now to a booking's start." name:"ahead" placeholder:"LENGTH" help:"How far ahead a booking may start."`
	Open      *int           `json:"open,omitempty" doc:"Bookings that have not ended." name:"open" placeholder:"N" help:"The most bookings that have not ended."`

	ApproveAboveCredits   *string `json:"approve_above_credits,omitempty" doc:"A dearer booking waits for an admin." name:"approve-above-credits" placeholder:"CREDITS" help:"A dearer booking waits for an admin."`
	ApproveAboveCoreHours *int    `json:"approve_above_core_hours,omitempty" name:"approve-above-core-hours" placeholder:"N" help:"Likewise."`
	ApproveWithin         *string `json:"approve_within,omitempty" doc:"How long it waits. By default two days." name:"approve-within" placeholder:"LENGTH" help:"How long it waits. Default: two days."`

	Expires *time.Time `json:"expires,omitempty" doc:"For one member's quota." kong:"-"`
}

// Model reads the limits, and lists the fields whose text cannot be read.
func (l Limits) Model() (models.Quota, models.Invalid) {
	var invalid models.Invalid
	q := models.Quota{Limits: models.Limits{
		Cores: l.Cores, GPUs: l.GPUs, Pools: l.Pools, CoreHours: l.CoreHours, Period: models.Period(l.Period), Open: l.Open,
		Credits:               parseGiven(&invalid, "credits", l.Credits, models.ParseCredits),
		Longest:               parseGiven(&invalid, "longest", l.Longest, models.ParseSeconds),
		Ahead:                 parseGiven(&invalid, "ahead", l.Ahead, models.ParseSeconds),
		ApproveAboveCredits:   parseGiven(&invalid, "approve_above_credits", l.ApproveAboveCredits, models.ParseCredits),
		ApproveAboveCoreHours: l.ApproveAboveCoreHours,
		ApproveWithin:         parseGiven(&invalid, "approve_within", l.ApproveWithin, models.ParseSeconds),
	}}
	if l.Expires != nil {
		q.Expires = TimeOf(*l.Expires)
	}
	return q, invalid
}

// LimitsOf writes a quota so that Model gives it back.
func LimitsOf(q *models.Quota) Limits {
	l := q.Limits
	return Limits{
		Cores: l.Cores, GPUs: l.GPUs, Pools: l.Pools, Credits: CreditsText(l.Credits), CoreHours: l.CoreHours, Period: string(l.Period),
		Longest: lengthText(l.Longest), Ahead: lengthText(l.Ahead), Open: l.Open, Expires: Instant(q.Expires),
		ApproveAboveCredits: CreditsText(l.ApproveAboveCredits), ApproveAboveCoreHours: l.ApproveAboveCoreHours, ApproveWithin: lengthText(l.ApproveWithin),
	}
}

func lengthText(length *models.Seconds) *string {
	if length == nil {
		return nil
	}
	return new(length.String())
}

// Quota is the limits on a community, on each of its members, or on one.
type Quota struct {
	Who string `json:"who" doc:"community, default, or a member's address."`
	Limits
	SetBy string     `json:"set_by,omitempty"`
	SetAt *time.Time `json:"set_at,omitempty"`
	Over  []string   `json:"over,omitempty" nullable:"false" doc:"Given when one is read or set: the soonest 100 bookings that are over the limits. Those stay."`
}

// QuotaOf gives one. The member is nil unless it is theirs.
func QuotaOf(q *models.Quota, member *models.Member) Quota {
	quota := Quota{Who: string(q.Level), Limits: LimitsOf(q), SetBy: q.SetBy, SetAt: Instant(q.SetAt)}
	if member != nil {
		quota.Who = addressOf(&member.Person)
	}
	return quota
}

// Version leaves out the bookings.
func (q Quota) Version() any { return []any{q.Who, q.Limits} }

// Caps asks for one limit on credits for several members.
type Caps struct {
	Members []string      `json:"members" nullable:"false" doc:"Their addresses."`
	Credits *string       `json:"credits" doc:"The most in each period. Null lets the default hold for them."`
	Period  models.Period `json:"period,omitempty" enum:"day,week,month,quarter,year" doc:"By default a month."`
}

// Model reads the limit.
func (c Caps) Model() (limits models.Limits, invalid models.Invalid) {
	limits = models.Limits{Credits: parseGiven(&invalid, "credits", c.Credits, models.ParseCredits), Period: c.Period}
	return limits, invalid
}

// Capped says what was done.
type Capped struct {
	Done string   `json:"done"`
	Over []string `json:"over" nullable:"false" doc:"The soonest of their bookings that are over their limits. They stay."`
}

// CappedOf gives a report.
func CappedOf(report *models.InventoryReport) Capped {
	capped := Capped{Done: report.Changes[0], Over: []string{}}
	for _, excess := range report.Excesses {
		capped.Over = append(capped.Over, Each(excess.Bookings, func(b *models.Booking) string { return b.ID.String() })...)
	}
	return capped
}
