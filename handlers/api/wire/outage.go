package wire

import "time"

// OutageRequest records that something could not be used.
type OutageRequest struct {
	Site   string     `json:"site,omitempty" doc:"Give this or a pool."`
	Hosts  string     `json:"hosts,omitempty" doc:"A host list. Without it, all of the site is down, with its pools." example:"n[01-04]"`
	Pool   string     `json:"pool,omitempty"`
	Start  time.Time  `json:"start"`
	End    *time.Time `json:"end,omitempty" doc:"Left out while it lasts."`
	Reason string     `json:"reason" doc:"Everyone who is signed in can read it."`
}

// OutageAnswer is an outage.
type OutageAnswer struct {
	ID string `json:"id,omitempty" doc:"A dry run of a new one has none."`
	OutageRequest
	RecordedBy string         `json:"recorded_by"`
	Withdrawn  bool           `json:"withdrawn" doc:"It was a mistake, and counts for nothing."`
	Credited   string         `json:"credited,omitempty" doc:"In the answer to a change: what that gave back for bookings that have ended. It is negative if it took more back."`
	Credits    []OutageCredit `json:"credits,omitempty" nullable:"false" doc:"In the answer to a dry run: what each booking would get."`
}

// OutageCredit is what a change to an outage does for one booking.
type OutageCredit struct {
	Booking string `json:"booking"`
	Credit  string `json:"credit"`
}

// Version leaves out the effects of a change.
func (o OutageAnswer) Version() any { return []any{o.ID, o.OutageRequest, o.Withdrawn} }
