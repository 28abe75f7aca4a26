package display

import "github.com/berth-portal/berth/models"

// Outbox is the mail that has not gone, for operators.
type Outbox struct {
	// Server names where mail goes, and is empty if none is sent.
	Server  string
	Waiting int
	// Oldest are the first of those, without their text.
	Oldest []models.Mail
}

// TroubledSteps are the steps that need an operator's eye.
type TroubledSteps struct {
	Now   models.Time
	Steps []models.Step
	// More says that there are others besides.
	More     bool
	Bookings map[models.ID]models.Booking
}

// HostFinding is a host on which a site and the inventory differ.
type HostFinding struct {
	// Known is nil for a new host, and Found for one that the site did not list.
	Known, Found *models.Host
}

// SlotInUse is a running machine of a booking, and where it is.
type SlotInUse struct {
	BookingID models.ID
	Booking   string
	models.Slot
	// Shared instances, which have neither cores nor a GPU of their own, are the only ones that Berth migrates unasked.
	Shared bool
}

// MigrationAdvice is to migrate an instance.
type MigrationAdvice struct {
	SlotInUse
	Reason string
	// Target is nil if no host has room for it.
	Target *models.Host
}

// SiteCondition is how a site is, as far as one person may know.
type SiteCondition struct {
	models.Survey
	Hosts map[models.ID]models.HostState

	// The rest is for the site's operators. Test and Discovery are nil until they are asked for.
	Test, Discovery *models.Inquiry
	Findings        []HostFinding
	Advice          []MigrationAdvice
	Machines        []SlotInUse
	// Removals are the orphans of unknown bookings that operators have asked to be removed.
	Removals []models.Stray
}
