package models

// MaxPage is the most bookings that one page of a list may have.
const MaxPage = 500

// Order is the order of a list of bookings. Ties go by ID.
type Order int

// The orders.
const (
	// AsBooked is the order in which the bookings were made.
	AsBooked Order = iota
	// Soonest puts the earliest start first.
	Soonest
	// Latest puts the latest start first.
	Latest
)

// BookingFilter selects bookings. A field that is not set selects them all.
type BookingFilter struct {
	IDs         []ID
	Communities []ID
	OwnerID     ID
	SeriesID    ID
	WorkflowID  ID
	ContractID  ID
	// Inside selects a block's seats. Blocks selects only blocks.
	Inside ID
	Blocks bool
	// NeedingCheckIn selects those that have one to make, or have made it.
	NeedingCheckIn bool
	// Involving selects what a person owns, co-owns or attends, and their communities' blocks.
	Involving ID
	// SiteID and PoolID select what holds something there. Cancelled bookings hold nothing.
	SiteID ID
	PoolID ID
	// During selects what overlaps it. Either end may be left open.
	During Span
	States []State
	// AwaitingOthers selects what depends on a booking that has not ended.
	AwaitingOthers bool
	// WithoutRuns leaves out the records of earlier runs.
	WithoutRuns bool
	Order       Order
	// After is the cursor that the previous page gave.
	After string
	Limit int
}

// LogFilter selects lines of the log. A field that is not set selects them all.
type LogFilter struct {
	// A line is selected if it concerns any of the Communities or any of the Sites.
	Communities, Sites []ID
	During             Span
	// Before selects the lines that are older than that one.
	Before ID
	// ByPeople tells people's changes from Berth's own, and OfBookings those to bookings from the rest.
	ByPeople, OfBookings *bool
}

// LogLine is an event with the name of its booking, if it has one.
type LogLine struct {
	Event
	Booking string
}

// Contested is the hosts and the pools that a request could take, and all the time in which it could hold them.
type Contested struct {
	Span
	Sites, Pools []ID
}
