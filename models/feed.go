package models

import "strings"

// FeedKind says whose bookings a feed has.
type FeedKind string

// The kinds of feed.
const (
	PersonFeed    FeedKind = "person"
	CommunityFeed FeedKind = "community"
	SiteFeed      FeedKind = "site"
	PoolFeed      FeedKind = "pool"
)

// FeedPath starts the path of every feed.
const FeedPath = "/feed/"

// Topic is the community, site or pool that a feed follows. The zero Topic
// follows its owner's own bookings.
type Topic struct {
	CommunityID ID
	SiteID      ID
	PoolID      ID
}

// Feed is a secret address at which a calendar app reads bookings as its owner.
type Feed struct {
	ID       ID
	PersonID ID
	// Secret is stored sealed, since the address is shown again for each new device. A feed is found by its Digest.
	Secret, Digest string
	Topic
	IssuedAt Time

	// The rest is filled in when a feed is read.
	Kind FeedKind `gorm:"-"`
	// Name is the topic's.
	Name string `gorm:"-"`
	// Stopped marks a feed whose owner no longer has the role for it.
	Stopped bool `gorm:"-"`
}

// Title is what a calendar app calls the feed.
func (f *Feed) Title() string {
	if f.Kind == PersonFeed {
		return "My bookings"
	}
	return f.Name
}

// URL is the feed's address on the portal at publicURL.
func (f *Feed) URL(publicURL string) string { return publicURL + FeedPath + f.Secret + ".ics" }

// Webcal is the same address, as a link that opens a calendar app.
func (f *Feed) Webcal(publicURL string) string {
	_, rest, _ := strings.Cut(f.URL(publicURL), "://")
	return "webcal://" + rest
}
