package feeds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Invitations makes the entries for one reader after another. The attendees of a series are told of the same
// bookings, so it keeps the last that it read for as long as they are unchanged.
type Invitations struct {
	service  *Service
	ids      []models.ID
	bookings []models.Booking
	inv      *models.Inventory
}

// Invitations gives one for a round of mail.
func (s *Service) Invitations() *Invitations { return &Invitations{service: s} }

// For gives the entries that bring a reader's own calendar up to date with some bookings of which they
// have been told, soonest first. It also gives the zone of the first one's owner, for a reader who has none.
func (v *Invitations) For(ctx context.Context, reader models.Actor, ids []models.ID) (entries []models.FeedEntry, zone string, err error) {
	if len(ids) == 0 {
		return nil, "", nil
	}
	if err := v.read(ctx, ids); err != nil {
		return nil, "", err
	}
	for i := range v.bookings {
		b := &v.bookings[i]
		if b.Unscheduled() {
			continue
		}
		entry := busyEntry(b)
		if b.Involves(reader) {
			entry = entryFor(v.inv, b, reader)
		} else {
			entry.Title, entry.Cancelled = "No longer yours: "+b.Name, true
		}
		entries, zone = append(entries, entry), cmp.Or(zone, b.Owner.TimeZone)
	}
	return entries, zone, nil
}

func (v *Invitations) read(ctx context.Context, ids []models.ID) (err error) {
	if slices.Equal(ids, v.ids) {
		if err := v.service.store.CheckUnchanged(ctx, v.bookings); !errors.Is(err, models.ErrStale) {
			return err
		}
	}
	v.ids = nil
	if v.bookings, v.inv, err = v.service.read(ctx, ids); err != nil {
		return err
	}
	v.ids = ids
	return nil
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
