package models

import "slices"

// Limits of sharing.
const (
	MaxCoOwners    = 50
	MaxAttendees   = 100
	MaxDescription = 10_000
	MaxMeetingURL  = 2000
)

// Participation is who else takes part in a booking, and what they are told of it.
type Participation struct {
	Description string `json:"description,omitempty"`
	MeetingURL  string `json:"meeting_url,omitempty"`
	// The people are rows of their own, and are filled in when the booking is read.
	CoOwners  []Person `json:"-"`
	Attendees []string `json:"-"`
	// List names those rows as they were read. Bookings with the same people share them.
	List string `json:"-"`
}

// SharingChange asks for other sharing. What is nil stays as it is.
type SharingChange struct {
	Description, MeetingURL *string
	// CoOwners are members' addresses or numbers, and Attendees are any addresses.
	CoOwners, Attendees *[]string
	// These add to each booking's own lists, and take from them.
	AddCoOwners, RemoveCoOwners, AddAttendees, RemoveAttendees []string
	// Reach, left out, is all of a series.
	Reach Reach
}

// Shared gives the booking's sharing, which is empty if it has none.
func (b *Booking) Shared() Participation {
	if b.Sharing == nil {
		return Participation{}
	}
	return *b.Sharing
}

// Owners gives the owner, and then the co-owners.
func (b *Booking) Owners() []ID {
	owners := []ID{b.OwnerID}
	for _, p := range b.Shared().CoOwners {
		owners = append(owners, p.ID)
	}
	return owners
}

// OwnedBy reports whether the actor is the owner or a co-owner, and still in the community.
func (b *Booking) OwnedBy(a Actor) bool {
	return slices.Contains(b.Owners(), a.ID) && a.BelongsTo(b.CommunityID)
}

// AttendedBy reports whether an address is among the attendees.
func (b *Booking) AttendedBy(address string) bool {
	return slices.Contains(b.Shared().Attendees, address)
}

// Involves reports whether the booking belongs in the actor's own calendar, as their communities' blocks do.
func (b *Booking) Involves(a Actor) bool {
	return b.OwnedBy(a) || b.AttendedBy(a.Email) || b.IsBlock() && a.BelongsTo(b.CommunityID)
}

// HandOverFailure is a booking that could not be handed over.
type HandOverFailure struct {
	Booking Booking
	Why     string
}
