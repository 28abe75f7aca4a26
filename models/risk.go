package models

// OutageLookAhead is how long before its start a booking is taken to be at risk from an outage that has no end yet.
const OutageLookAhead = Day

// Risk is maintenance or an outage that is in a booking's way.
type Risk struct {
	Cause RiskCause
	// ID is that of the maintenance or the outage, and Reason and Span are its own.
	ID     ID
	Reason string
	Span
}

// RiskCause is a kind of risk.
type RiskCause string

// The causes.
const (
	RiskMaintenance RiskCause = "maintenance"
	RiskOutage      RiskCause = "outage"
)
