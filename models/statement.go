package models

// StatementLine is a ledger entry with what a reader knows its booking by.
type StatementLine struct {
	LedgerEntry
	Booking, Owner string
}

// Occupancy is how much of a site's cores, or of a pool, ended bookings held in a month.
type Occupancy struct {
	Month          Month
	SiteID, PoolID ID
	UnitSeconds    int64
}

// PersonTotal is one person's part of a statement.
type PersonTotal struct {
	Person
	Used Credits
}
