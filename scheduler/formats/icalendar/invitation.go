package icalendar

import (
	"fmt"
	"slices"
	"strings"

	ics "github.com/arran4/golang-ical"

	"github.com/berth-portal/berth/models"
)

const (
	// maxInvitations is the most files that one mail carries.
	maxInvitations = 10
	// maxDescribed is the most bytes of descriptions in a file of many entries. A series would
	// otherwise repeat a long one for each occurrence, and make a mail that servers refuse.
	maxDescribed = 512 << 10
)

// Invitations gives the files for one mail. An iTIP request is for one UID, and Outlook reads
// only a file's first event, so each entry has its own. Many are published in one file, to be imported.
func Invitations(publicURL, organiser, attendee string, entries []models.FeedEntry) (files []models.Invitation) {
	if len(entries) > maxInvitations {
		return []models.Invitation{invitation(Of(publicURL, shortened(entries)...), ics.MethodPublish, "bookings.ics", organiser)}
	}
	for i, entry := range entries {
		calendar, method, name := Of(publicURL, entry), ics.MethodRequest, "invitation.ics"
		if entry.Cancelled {
			method = ics.MethodCancel
		}
		if len(entries) > 1 {
			name = fmt.Sprintf("invitation-%d.ics", i+1)
		}
		// Berth reads no replies, and one attendee is not told of the others.
		calendar.Events()[0].AddAttendee(attendee, ics.ParticipationRoleReqParticipant, ics.ParticipationStatusNeedsAction, ics.WithRSVP(false))
		files = append(files, invitation(calendar, method, name, organiser))
	}
	return files
}

func invitation(calendar *ics.Calendar, method ics.Method, name, organiser string) models.Invitation {
	calendar.SetMethod(method)
	for _, event := range calendar.Events() {
		event.SetOrganizer(organiser, ics.WithCN("Berth"))
	}
	return models.Invitation{Method: string(method), File: name, Calendar: calendar.Serialize(ics.WithNewLineWindows)}
}

// shortened gives each entry's description an equal share.
func shortened(entries []models.FeedEntry) []models.FeedEntry {
	entries, share := slices.Clone(entries), maxDescribed/len(entries)
	for i := range entries {
		if e := &entries[i]; len(e.Description) > share {
			e.Description = strings.ToValidUTF8(e.Description[:share], "") + "…"
		}
	}
	return entries
}
