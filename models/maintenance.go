package models

// Maintenance takes hosts, or some of a pool, out of use for a span.
type Maintenance struct {
	ID     ID
	SiteID ID
	Hosts  HostSet `gorm:"type:text"`
	PoolID ID
	Amount int
	// Whole closes all of the pool, or else all of the site with its pools, whatever is added to that later.
	Whole bool
	// ClosesCluster keeps the site's own users off the hosts too.
	ClosesCluster bool
	Span
	Reason    string
	CreatedBy ID
}

// AmountOf gives how much of a pool it closes.
func (m Maintenance) AmountOf(pool Pool) int {
	switch {
	case m.PoolID == pool.ID:
		return m.Amount
	case m.PoolID == 0 && m.Whole && m.SiteID == pool.SiteID:
		return pool.Size
	}
	return 0
}

// Relocation is a booking that Berth has placed anew from its request, as it then is.
type Relocation struct {
	Booking
	FormerSpan Span
	FormerCost Credits
}

// Stranded is a booking that has begun or has nowhere to go, with what becomes of it if nothing changes.
type Stranded struct {
	Booking
	// Fails says that it cannot be had at all. Otherwise StartsAt is when it can begin to be used, if that is late.
	Fails    bool
	StartsAt Time
	// Lost is the time that it cannot use, Uncharged the price of that, and Penalty what its contract credits besides.
	Lost               Seconds
	Uncharged, Penalty Credits
}

// CostOfStranding adds up what the providers give back for some stranded bookings.
func CostOfStranding(stranded []Stranded) (uncharged, penalty Credits) {
	for i := range stranded {
		uncharged, penalty = uncharged+stranded[i].Uncharged, penalty+stranded[i].Penalty
	}
	return uncharged, penalty
}
