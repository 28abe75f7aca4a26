package display

import "github.com/berth-portal/berth/models"

// QueueEntry is a booking in a queue. Of one that the reader may not see, it has only the size and the length.
type QueueEntry struct {
	models.Forecast
	models.Booking
	Visible bool
}

// QueuePage is some of one queue, for one reader.
type QueuePage struct {
	// Site is nil for the queue of bookings that have only pools.
	Site   *models.Site
	Policy models.Policy
	// JointSites names all the sites of the joint queue.
	JointSites []string
	Total      int
	Entries    []QueueEntry
}
