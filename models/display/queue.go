package display

import "github.com/berth-portal/berth/models"

// Waiting is a booking in a queue. Of one that the reader may not see, it has only the size and the length.
type Waiting struct {
	models.Forecast
	models.Booking
	Visible bool
}

// QueuePage is some of one queue, for one reader.
type QueuePage struct {
	// Site is nil for the queue of bookings that have only pools.
	Site   *models.Site
	Policy models.Policy
	// Sharing names all the sites of the joint queue.
	Sharing []string
	Total   int
	Entries []Waiting
}
