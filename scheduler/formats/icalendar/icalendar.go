// Package icalendar writes entries as iCalendar, for feeds, downloads and
// invitations alike. It knows nothing of who may see what.
package icalendar

import (
	"io"
	"iter"
	"strings"
	"unicode"

	ics "github.com/arran4/golang-ical"

	"github.com/berth-portal/berth/models"
)

// refresh is how often apps are asked to read a feed again.
const refresh = "PT15M"

// Subscription gives a feed, whose entries are taken one at a time as it is serialised.
// It names the calendar, which a download must not: apps would import it as a new one.
func Subscription(publicURL string, contents *models.FeedContents) *ics.Calendar {
	calendar := newCalendar()
	calendar.Components = []ics.Component{events{publicURL: publicURL, entries: contents.Entries}}
	calendar.SetName(text("Berth: " + contents.Feed.Title()))
	calendar.SetXWRCalName(text("Berth: " + contents.Feed.Title()))
	calendar.SetRefreshInterval(refresh)
	calendar.SetXPublishedTTL(refresh)
	if contents.CutAt != 0 {
		calendar.SetXWRCalDesc("This feed is full. For bookings from " + contents.CutAt.String() + " on, see " + publicURL + "/calendar")
	}
	return calendar
}

// Of gives a calendar with some entries.
func Of(publicURL string, entries ...models.FeedEntry) *ics.Calendar {
	calendar := newCalendar()
	for _, entry := range entries {
		calendar.AddVEvent(eventOf(publicURL, entry))
	}
	return calendar
}

// newCalendar sets no METHOD, so that DTSTAMP is an entry's last change and not the time of reading.
func newCalendar() *ics.Calendar {
	calendar := ics.NewCalendar()
	calendar.SetProductId("-//Berth//Berth//EN")
	return calendar
}

// events is one component to the library, and writes all of a feed's.
type events struct {
	ics.Component
	publicURL string
	entries   iter.Seq2[models.FeedEntry, error]
}

func (e events) SerializeTo(w io.Writer, config *ics.SerializationConfiguration) error {
	empty := true
	for entry, err := range e.entries {
		if err != nil {
			return err
		}
		if err := eventOf(e.publicURL, entry).SerializeTo(w, config); err != nil {
			return err
		}
		empty = false
	}
	if !empty {
		return nil
	}
	// RFC 5545 wants at least one component, and a time zone shows as nothing.
	zone := ics.NewTimezone("UTC")
	utc := zone.AddStandard()
	utc.SetProperty(ics.ComponentPropertyDtStart, "19700101T000000")
	utc.SetProperty(ics.ComponentProperty(ics.PropertyTzoffsetfrom), "+0000")
	utc.SetProperty(ics.ComponentProperty(ics.PropertyTzoffsetto), "+0000")
	return zone.SerializeTo(w, config)
}

func eventOf(publicURL string, entry models.FeedEntry) *ics.VEvent {
	event := ics.NewEvent(entry.UID)
	event.SetSequence(entry.Sequence)
	event.SetDtStampTime(entry.ChangedAt.UTC())
	event.SetModifiedAt(entry.ChangedAt.UTC())
	event.SetStartAt(entry.Start.UTC())
	// An end must be after the start, which that of a booking released in its first second is not.
	if entry.End > entry.Start {
		event.SetEndAt(entry.End.UTC())
	}
	event.SetSummary(text(entry.Title))
	event.SetStatus(ics.ObjectStatusConfirmed)
	if entry.Cancelled {
		event.SetStatus(ics.ObjectStatusCancelled)
	} else if entry.Tentative {
		event.SetStatus(ics.ObjectStatusTentative)
	}
	if entry.BookingID != 0 {
		page := publicURL + "/bookings/" + entry.BookingID.String()
		event.SetURL(page)
		entry.Description += "\n" + page // Not every app shows URL.
	}
	if entry.Description != "" {
		event.SetDescription(text(entry.Description))
	}
	if entry.MeetingURL != "" {
		event.SetProperty("CONFERENCE", entry.MeetingURL, ics.WithValue("URI"))
	}
	if entry.Location != "" {
		event.SetLocation(text(entry.Location))
	}
	return event
}

// text leaves only the control characters that iCalendar can carry. The
// library escapes a line feed, but would pass a carriage return through.
func text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}
