package icalendar

import (
	"fmt"

	ics "github.com/arran4/golang-ical"

	"github.com/berth-portal/berth/models"
)

// maxInvitations is the most files that one mail carries.
const maxInvitations = 10

// Invitations gives the files for one mail. An iTIP request is for one UID, and Outlook reads
// only a file's first event, so each entry has its own. Many are published in one file, to be imported.
func Invitations(publicURL, organiser, attendee string, entries []models.FeedEntry) (files []models.Invitation) {
	if len(entries) > maxInvitations {
		return []models.Invitation{invitation(Of(publicURL, entries...), ics.MethodPublish, "bookings.ics", organiser)}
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
