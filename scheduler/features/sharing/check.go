package sharing

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
)

func checkSharing(change models.SharingChange, members []models.Person) (wanted models.Participation, _ error) {
	var invalid models.Invalid
	if change.Description != nil {
		wanted.Description = strings.TrimSpace(strings.ReplaceAll(*change.Description, "\r\n", "\n"))
		if !models.IsText(wanted.Description) || utf8.RuneCountInString(wanted.Description) > models.MaxDescription {
			invalid.Add("description", "use text of at most %d characters", models.MaxDescription)
		}
	}
	if change.MeetingURL != nil {
		wanted.MeetingURL = strings.TrimSpace(*change.MeetingURL)
		if wanted.MeetingURL != "" && !isWebLink(wanted.MeetingURL) {
			invalid.Add("meeting_url", "use a link that starts with https:// or http://, has no spaces and is at most %d characters long", models.MaxMeetingURL)
		}
	}
	wanted.CoOwners = checkCoOwners(&invalid, entering(change.CoOwners, change.AddCoOwners), members)
	wanted.Attendees = checkAttendees(&invalid, entering(change.Attendees, change.AddAttendees))
	return wanted, invalid.Err()
}

// entering gives all whom a change puts on a list.
func entering(replacement *[]string, added []string) []string {
	if replacement == nil {
		return added
	}
	return slices.Concat(*replacement, added)
}

func isWebLink(text string) bool {
	link, err := url.Parse(text)
	return err == nil && (link.Scheme == "http" || link.Scheme == "https") && link.Hostname() != "" && len(text) <= models.MaxMeetingURL &&
		models.IsText(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

func checkCoOwners(invalid *models.Invalid, names []string, members []models.Person) (people []models.Person) {
	if len(names) > models.MaxCoOwners {
		countCoOwners(invalid, len(names))
		return nil
	}
	for _, name := range names {
		if person, is := named(members, name); is {
			people = append(people, person)
		} else {
			invalid.Add("co_owners", "%.100q is not a member of the community; have an admin invite them, or add them as an attendee", name)
		}
	}
	return people
}

func countCoOwners(invalid *models.Invalid, count int) {
	if count > models.MaxCoOwners {
		invalid.Add("co_owners", "a booking has at most %d co-owners; this has %d", models.MaxCoOwners, count)
	}
}

func checkAttendees(invalid *models.Invalid, typed []string) (addresses []string) {
	for _, text := range typed {
		address, err := models.ParseEmail(text)
		if err != nil {
			invalid.Add("attendees", "%.100q cannot be read: %v", text, err)
			return nil
		}
		addresses = append(addresses, address)
	}
	addresses = slices.Compact(slices.Sorted(slices.Values(addresses)))
	countAttendees(invalid, len(addresses))
	return addresses
}

func countAttendees(invalid *models.Invalid, count int) {
	if count > models.MaxAttendees {
		invalid.Add("attendees", "a booking has at most %d attendees, and this has %d; invite a mailing list for more", models.MaxAttendees, count)
	}
}
