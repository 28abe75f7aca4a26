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
