package models

// Standing says whether a contract takes bookings.
type Standing string

// The standings. A contract in force still takes bookings only within its period.
const (
	InForce   Standing = ""
	Suspended Standing = "suspended"
	Ended     Standing = "ended"
)

// Contract is a community's long-term agreement with the federation.
type Contract struct {
	ID          ID
	CommunityID ID
	Name        string
	// Default marks the contract of a booking that names none.
	Default  bool `gorm:"column:is_default"`
	Standing Standing
	// RenewalID is the contract that takes over at the end of the period. A
	// booking that starts before then may cross into it. This one pays for what is booked by its end, and the renewal for what is added later.
	RenewalID ID
	// EarlierNames are those of the contracts that it renews, the latest first.
	EarlierNames []string `gorm:"serializer:json"`
	// Restricted means that only the members whom an admin chose may use it.
	Restricted bool `gorm:"<-:false"`

	// Terms has the budget as it now stands, after what was carried in and out.
	Terms
	CarriedIn  Credits
	CarriedOut Credits
	// HandedOver is when the renewal took over.
	HandedOver Time

	// Used and Committed are the sums of the contract's ledger entries.
	Used      Credits `gorm:"<-:false"`
	Committed Credits `gorm:"<-:false"`
}

// Free is what is left of the budget, or nil if there is no limit. It is
// negative where a budget was lowered below what is booked.
func (c *Contract) Free() *Credits {
	if c.Budget == nil {
		return nil
	}
	return new(*c.Budget - c.Used - c.Committed)
}

// Agreed gives the terms as they were agreed, before any budget was carried over.
func (c *Contract) Agreed() Terms {
	terms := c.Terms
	if terms.Budget != nil {
		terms.Budget = new(*terms.Budget - c.CarriedIn + c.CarriedOut)
	}
	return terms
}

// Agree replaces the terms. What was carried over stays so.
func (c *Contract) Agree(terms Terms) {
	c.Terms = terms
	if terms.Budget != nil {
		c.Budget = new(*terms.Budget + c.CarriedIn - c.CarriedOut)
	}
}

// Over reports whether the contract will never again pay for a new booking.
func (c *Contract) Over(now Time) bool { return c.Standing == Ended || c.Period.End <= now }

// Lapsed reports whether it is over with no renewal, and so cannot be a default.
func (c *Contract) Lapsed(now Time) bool { return c.Over(now) && c.RenewalID == 0 }

// Renewable reports whether a renewal could follow it.
func (c *Contract) Renewable() bool {
	return c.Standing != Ended && c.RenewalID == 0 && c.Period.End != Forever
}
