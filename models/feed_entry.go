package models

import "iter"

// FeedEntry is a booking or maintenance, with only what its reader may know.
type FeedEntry struct {
	UID       string
	Sequence  int
	ChangedAt Time
	Span
	Title, Description, Location, MeetingURL string
	// Cancelled marks what will not take place, or was cut off.
	Cancelled bool
	// Tentative marks what still waits for approval, or must claim its nodes.
	Tentative bool
	// BookingID is none unless the reader may open the booking's page.
	BookingID ID
}

// FeedContents is what a feed shows its owner.
type FeedContents struct {
	Feed Feed
	// Version is the same for as long as all the rest is.
	Version string
	// Entries are read as they are taken, so one may be newer than the Version.
	Entries iter.Seq2[FeedEntry, error]
	// CutAt, if the feed is full, is the start from which it may lack entries.
	CutAt Time
}
