package display

import "github.com/berth-portal/berth/models"

// MaintenanceImpact is what maintenance does to the bookings in its way.
type MaintenanceImpact struct {
	// Planned is the maintenance as it is saved, or would be.
	Planned models.Maintenance
	// Reseated bookings keep their time and price, on other hosts of the same class.
	Reseated []models.Booking
	Moved    []models.Relocation
	Stranded []models.Stranded
}

// OutageCredit is what a change to an outage does for one booking.
type OutageCredit struct {
	models.Booking
	// Before and After are its verdicts. For one that is still running, they suppose that nothing else goes wrong.
	Before, After models.Verdict
}

// Credit is what the change gives back. It is negative if it takes back an earlier credit.
func (r OutageCredit) Credit() models.Credits { return r.After.Credited() - r.Before.Credited() }
