package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// Change is models.Amendment.
type Change struct {
	Name        *string      `json:"name,omitempty"     nullable:"false"`
	Start       *time.Time   `json:"start,omitempty"    nullable:"false" doc:"Moves the booking, and makes a flexible one fixed."`
	Duration    *string      `json:"duration,omitempty" nullable:"false" example:"3h"`
	Frozen      *bool        `json:"frozen,omitempty"   nullable:"false" doc:"True stops Berth from moving a flexible booking, for good."`
	MaxCost     *string      `json:"max_cost,omitempty" nullable:"false" doc:"Refuse if the booking would then cost more credits than this."`
	Scope       models.Reach `json:"scope,omitempty" enum:"one,following,all" doc:"In a series: which occurrences change. Each moves by as many days, to the same time on the clocks."`
	Reason      string       `json:"reason,omitempty" doc:"Its owner is told this. A site's operator must give one."`
	SkipClashes bool         `json:"skip_clashes,omitempty" doc:"Leaves the occurrences for which the change does not fit as they are."`
}

// Model reads the change, and lists the fields that cannot be read.
func (c Change) Model() (models.Amendment, models.Invalid) {
	var invalid models.Invalid
	amendment := models.Amendment{
		Reason: c.Reason, Name: c.Name, Reach: c.Scope, SkipClashes: c.SkipClashes, Freeze: c.Frozen != nil,
		Duration: parseGiven(&invalid, "duration", c.Duration, models.ParseSeconds),
		MaxCost:  parseGiven(&invalid, "max_cost", c.MaxCost, models.ParseCredits),
	}
	if c.Start != nil {
		amendment.Start = new(TimeOf(*c.Start))
	}
	if c.Frozen != nil && !*c.Frozen {
		invalid.Add("frozen", "freezing cannot be undone; use true, or leave it out")
	}
	return amendment, invalid
}

// SharingChange is models.SharingChange.
type SharingChange struct {
	Description *string      `json:"description,omitempty"`
	MeetingURL  *string      `json:"meeting_url,omitempty" doc:"http or https. Empty removes it."`
	CoOwners    *[]string    `json:"co_owners,omitempty" doc:"Members of its community, by address. It replaces the list."`
	Attendees   *[]string    `json:"attendees,omitempty" doc:"Any addresses. It replaces the list."`
	Scope       models.Reach `json:"scope,omitempty" enum:"one,following,all" doc:"In a series: which occurrences. Default: all."`
}

// Cancellation is all that would go.
type Cancellation struct {
	Refund   string      `json:"refund"`
	Fee      string      `json:"fee"`
	Bookings []Cancelled `json:"bookings" nullable:"false"`
}

// CancellationOf gives a preview.
func CancellationOf(c models.Cancellation) *Cancellation {
	return &Cancellation{c.Refund().String(), c.Fee().String(), Each(c, cancelledOf)}
}
