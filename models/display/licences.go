package display

import "github.com/berth-portal/berth/models"

// LicenceUse is a polled pool's recent past and near future.
type LicenceUse struct {
	State models.LicenceState
	models.Span
	// Bars divide the span equally.
	Bars []LicenceBar
}

// LicenceBar is the most seats that were booked, and in use, at once during a span.
type LicenceBar struct {
	models.Span
	Booked int
	InUse  int
	// Known says that the server answered for some of the span.
	Known bool
}
