package models

import (
	"cmp"

	"github.com/shopspring/decimal"
)

// Guarantees are what a contract promises of each booking. What is not set is not promised.
type Guarantees struct {
	// StartWithin is how late a booking may become usable.
	StartWithin Seconds `json:"start_within,omitempty"`
	// SpreadWithin is how far apart its parts may become usable.
	SpreadWithin Seconds `json:"spread_within,omitempty"`
	// Availability is the least percentage of its time for which all of it is usable.
	Availability decimal.Decimal `json:"availability,omitzero"`
	// Deadline promises that it has had all its time by its end, or by the end of its window.
	Deadline bool `json:"deadline,omitempty"`
	// Penalty is the percentage of a booking's price that is credited, once, if any of these is broken.
	Penalty int `json:"penalty,omitempty"`
	// JointCostOn says who pays for the parts that stand idle when one provider fails its part of a booking.
	JointCostOn Bearer `json:"joint_cost_on,omitempty"`
}

// Tolerance is how late a booking may start and still cost its whole price.
func (g Guarantees) Tolerance() Seconds { return cmp.Or(g.StartWithin, Minute) }

// Bearer is who pays for parts that stood idle through another's fault.
type Bearer string

// The bearers. None means the provider at fault.
const (
	// ProviderAtFault pays the other providers.
	ProviderAtFault Bearer = "provider-at-fault"
	// EachProvider goes unpaid for its own idle part.
	EachProvider Bearer = "each-provider"
)
