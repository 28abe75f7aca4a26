package models

// CopyState is how far an image has come to a host.
type CopyState string

// The states of a copy.
const (
	CopyWaiting CopyState = "waiting"
	CopySending CopyState = "sending"
	CopyHeld    CopyState = "held"
	// CopyRequested was asked of a site that tells no more. It counts as there.
	CopyRequested CopyState = "requested"
	CopyFailed    CopyState = "failed"
	CopyRemoving  CopyState = "removing"
)

// There reports whether bookings can count on the copy.
func (s CopyState) There() bool { return s == CopyHeld || s == CopyRequested }

// CopyOrigin says who asked for a copy.
type CopyOrigin string

// The origins of a copy.
const (
	ForBooking CopyOrigin = "booking"
	ByHand     CopyOrigin = "hand"
	// ByForecast lasts until a booking needs the copy.
	ByForecast CopyOrigin = "forecast"
)

// CopyKey names a copy. Hosts keep files by digest, so versions with the same content share one.
type CopyKey struct {
	HostID ID     `gorm:"primaryKey;autoIncrement:false"`
	Digest string `gorm:"primaryKey"`
}

// ImageCopy is an image's file on a host, or on its way there or out.
type ImageCopy struct {
	CopyKey
	SiteID ID
	State  CopyState
	Origin CopyOrigin
	// Pinned copies are never evicted.
	Pinned     bool
	Size, Sent Bytes
	// Since is when it came to its state, and UsedAt the start of the last booking that needed it.
	Since, UsedAt Time
	// Failures counts the attempts that failed in a row. Error is the last one's, and Full says that it ran out of disk.
	Failures int
	Error    string
	Full     bool `gorm:"column:disk_full"`
	RetryAt  Time
}

// CopyOrder is what an operator asks for by hand.
type CopyOrder string

// The orders.
const (
	OrderSend   CopyOrder = "send"
	OrderPin    CopyOrder = "pin"
	OrderUnpin  CopyOrder = "unpin"
	OrderRemove CopyOrder = "remove"
)

// Doing is a format that says what is done with an image on some hosts. It is empty for what is no order.
func (o CopyOrder) Doing() string {
	return map[CopyOrder]string{
		OrderSend: "Sending %s to %s", OrderPin: "Pinned %s on %s", OrderUnpin: "Unpinned %s on %s", OrderRemove: "Removing %s from %s",
	}[o]
}

// Guesses is how the forecasts for one site have fared.
type Guesses struct {
	// Sent counts the copies that arrived, and Hits those of them that a booking then needed.
	Sent, Hits int
	// Moved includes the transfers that were cut off. Used is the size of the hits.
	Moved, Used Bytes
	// Open and Waiting are the number and the size of the copies that may yet be needed.
	Open    int
	Waiting Bytes
}

// Wasted is what was moved, and is gone without having been needed.
func (g Guesses) Wasted() Bytes { return max(0, g.Moved-g.Used-g.Waiting) }

// PastUse is some hosts on which a booking had an image.
type PastUse struct {
	BookingID, ContractID, VersionID ID
	Span
	Hosts HostSet `gorm:"type:text"`
}
