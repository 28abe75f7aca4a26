package models

// Lowering records that some hosts, a pool or a budget became smaller, or hosts became of another kind. What was
// booked by then stays booked, and this row is what tells that excess from a breach.
type Lowering struct {
	ID ID
	At Time

	// Hosts of a site each had Size before.
	SiteID ID
	Hosts  HostSet `gorm:"type:text"`
	Size
	// Overcommit is the site's, as it was.
	Overcommit int

	// A pool had Amount before.
	PoolID ID
	Amount int

	// A contract had Spent, used and committed together, when its budget fell below that.
	ContractID ID
	Spent      Credits

	// Kept is what no longer fitted on the hosts or in the pool.
	Kept []KeptHold `gorm:"serializer:json"`
}

// KeptHold is the time for which a booking keeps more than a lowered limit allows.
type KeptHold struct {
	BookingID ID `json:"booking"`
	Span
}
