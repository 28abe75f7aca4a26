package models

// OutageLookAhead is how long before its start a booking is taken to be at risk from an outage that has no end yet.
const OutageLookAhead = Day

// Risk is something that is in a booking's way.
type Risk struct {
	Cause RiskCause
	// ID is that of the maintenance, the outage or the cluster, and Reason and Span are its own.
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
	// RiskRule is a cluster's rule that no longer lets the booking run. It fails at its start if that is still so.
	RiskRule RiskCause = "rule"
	// RiskLimit is a limit there on what runs at once, which other jobs would use up.
	RiskLimit RiskCause = "limit"
	// RiskOthers is what the cluster's other users have taken of the booking's hosts.
	RiskOthers RiskCause = "others"
)

// ClusterRisk is a risk that only a look at a cluster shows, and that is therefore stored with its booking.
type ClusterRisk struct {
	SiteID ID        `json:"site"`
	Cause  RiskCause `json:"cause"`
	Reason string    `json:"reason"`
	Since  Time      `json:"since"`
}

// ClusterRisks gives those that the booking has.
func (b *Booking) ClusterRisks() []ClusterRisk {
	if b.Delivery == nil {
		return nil
	}
	return b.Delivery.Risks
}

// ClusterRisk gives the one that has a cause, at a site or at any if that is none. It gives nil if there is none.
func (b *Booking) ClusterRisk(site ID, cause RiskCause) *ClusterRisk {
	return Find(b.ClusterRisks(), func(r *ClusterRisk) bool { return r.Cause == cause && (site == 0 || r.SiteID == site) })
}

// Outlook says, in a sentence without its full stop, what becomes of a booking if a risk from its cluster lasts.
func (c RiskCause) Outlook(b *Booking) string {
	switch {
	case c == RiskLimit:
		return "Its jobs would wait for those to end"
	case b.State == Active:
		return "Its jobs may not start while that lasts. Releasing it costs no fee"
	case c == RiskOthers:
		return "Berth moves it if it can. Cancelling it costs no fee"
	}
	return "Berth has nowhere to move it. If that is still so at its start, it fails and nothing is charged. Cancelling it costs no fee"
}
