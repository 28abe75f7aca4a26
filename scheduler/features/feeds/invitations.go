package feeds

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Invitations gives the entries that bring a reader's own calendar up to date with some bookings of which they
// have been told, soonest first. It also gives the zone of the first one's owner, for a reader who has none.
func (s *Service) Invitations(ctx context.Context, reader models.Actor, ids []models.ID) (entries []models.FeedEntry, zone string, err error) {
	if len(ids) == 0 {
		return nil, "", nil
	}
	bookings, inv, err := s.read(ctx, ids)
	if err != nil {
		return nil, "", err
	}
	bookings = slices.DeleteFunc(bookings, func(b models.Booking) bool { return b.Unscheduled() })
	for i := range bookings {
		b := &bookings[i]
		entry := entryFor(inv, b, reader)
		if !b.Involves(reader) {
			entry = busyEntry(b)
			entry.Title, entry.Cancelled = "No longer yours: "+b.Name, true
		}
		entries, zone = append(entries, entry), cmp.Or(zone, b.Owner.TimeZone)
	}
	return entries, zone, nil
}

// entryFor gives an attendee from outside the community the time, the place and what was written for them.
func entryFor(inv *models.Inventory, b *models.Booking, reader models.Actor) models.FeedEntry {
	switch {
	case b.VisibleTo(reader):
		return bookingEntry(inv, b)
	case b.AttendedBy(reader.Email):
		entry := bookingEntry(inv, b)
		entry.BookingID, entry.Description = 0, introduction(b)+fmt.Sprintf("Booked by %s.", b.Owner.Label())
		return entry
	}
	return busyEntry(b)
}

// introduction is what a booking's owners have written, to stand above the rest.
func introduction(b *models.Booking) (text string) {
	if shared := b.Shared(); shared.Description != "" {
		text = shared.Description + "\n\n"
	}
	if link := b.Shared().MeetingURL; link != "" {
		text += "Join: " + link + "\n\n"
	}
	return text
}
