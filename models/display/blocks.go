package display

import "github.com/berth-portal/berth/models"

// BlockStatus is a block as one person sees it.
type BlockStatus struct {
	*models.Booking
	// Room is how many members can have their share at once, and Members how many the community has.
	Room, Members int
	// Link names what its application opens in a browser, if anything.
	Link string
	// Accepted says that the reader need not read its set-up before starting.
	Accepted bool
	// Seats are those that are not over: all for whoever looks after the block, and otherwise the reader's.
	Seats []models.Booking
}

// SeatOf gives a member's first, or nil.
func (s *BlockStatus) SeatOf(member models.ID) *models.Booking {
	return models.Find(s.Seats, func(seat *models.Booking) bool { return seat.OwnerID == member })
}
