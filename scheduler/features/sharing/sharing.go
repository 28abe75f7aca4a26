// Package sharing gives a booking its description, co-owners and attendees, or another owner.
// It changes no hold and no price.
package sharing

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service shares bookings and hands them over.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	bookings *booking.Service
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, bookings *booking.Service) *Service {
	return &Service{store: st, calendar: cal, bookings: bookings}
}

// Members lists those whom a booking could be shared with or handed to, for whoever may change it.
func (s *Service) Members(ctx context.Context, actor models.Actor, id models.ID) ([]models.Person, error) {
	b, err := booking.Changeable(ctx, s.store, actor, id)
	if err != nil {
		return nil, err
	}
	return membersOf(ctx, s.store, b.CommunityID, s.calendar.Now())
}

func membersOf(ctx context.Context, st *store.Store, community models.ID, now models.Time) (people []models.Person, err error) {
	members, err := st.Members(ctx, community)
	if err != nil {
		return nil, err
	}
	ends, err := st.MembershipEnds(ctx, community)
	for _, member := range members {
		if cmp.Or(ends[member.ID], models.Forever) > now {
			people = append(people, member.Person)
		}
	}
	return people, err
}

// named finds a person by their address or their number.
func named(people []models.Person, name string) (models.Person, bool) {
	address, _ := models.ParseEmail(name)
	i := slices.IndexFunc(people, func(p models.Person) bool { return p.ID.String() == name || address != "" && p.Email == address })
	if i < 0 {
		return models.Person{}, false
	}
	return people[i], true
}

// sharedReach gives the bookings that a change of sharing or of owner is for. Unless told otherwise, that is all of a series.
func sharedReach(ctx context.Context, tx *calendar.Tx, actor models.Actor, id models.ID, reach models.Reach) ([]models.Booking, error) {
	b, err := booking.Changeable(ctx, tx.Store, actor, id)
	switch {
	case err != nil:
		return nil, err
	case reach != "" && reach != models.ThisOne && !reach.Several():
		return nil, models.InvalidField("scope", "use one, following or all")
	case b.SeriesID != 0 && reach != models.ThisOne:
		_, series, err := booking.Reached(ctx, tx.Store, actor, id, cmp.Or(reach, models.WholeSeries))
		if err != nil {
			return nil, err
		}
		if len(series.Bookings) > 0 {
			return series.Bookings, nil
		}
	case !b.State.Final() && b.State != models.Ending:
		return []models.Booking{*b}, nil
	}
	return nil, models.Conflict("this booking is over, so it can no longer be shared or handed over")
}

// ChangeSharing sets a booking's description, meeting link, co-owners or attendees, and tells those whom it concerns.
func (s *Service) ChangeSharing(ctx context.Context, actor models.Actor, id models.ID, change models.SharingChange) (*models.Booking, error) {
	// A community may be large, so its members are read before the lock. One who leaves has no rights as a co-owner.
	members, err := s.Members(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	wanted, err := checkSharing(change, members)
	if err != nil {
		return nil, err
	}
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		bookings, err := sharedReach(ctx, tx, actor, id, change.Reach)
		if err != nil {
			return err
		}
		news := sharingNews{}
		for i := range bookings {
			next, err := changed(&bookings[i], change, wanted)
			if err != nil {
				return err
			}
			if err := reshare(ctx, tx, actor, &bookings[i], next, news); err != nil {
				return err
			}
		}
		return news.post(ctx, tx, actor)
	})
	return s.bookings.GetAfter(ctx, actor, id, err)
}

func checkSharing(change models.SharingChange, members []models.Person) (wanted models.Participation, _ error) {
	var invalid models.Invalid
	if change.Description != nil {
		wanted.Description = strings.TrimSpace(strings.ReplaceAll(*change.Description, "\r\n", "\n"))
		if !models.IsText(wanted.Description) || utf8.RuneCountInString(wanted.Description) > models.MaxDescription {
			invalid.Add("description", "use text of at most %d characters", models.MaxDescription)
		}
	}
	if change.MeetingURL != nil {
		if wanted.MeetingURL = strings.TrimSpace(*change.MeetingURL); wanted.MeetingURL != "" && !isWebLink(wanted.MeetingURL) {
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

func sortedPeople(people []models.Person) []models.Person {
	slices.SortFunc(people, func(a, b models.Person) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(people, func(a, b models.Person) bool { return a.ID == b.ID })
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

// changed gives a booking's sharing with the wanted texts that the change names, and with the wanted people added.
func changed(b *models.Booking, change models.SharingChange, wanted models.Participation) (models.Participation, error) {
	next := b.Shared()
	if change.Description != nil {
		next.Description = wanted.Description
	}
	if change.MeetingURL != nil {
		next.MeetingURL = wanted.MeetingURL
	}
	if change.CoOwners != nil {
		next.CoOwners = nil
	}
	for _, name := range change.RemoveCoOwners {
		if person, is := named(next.CoOwners, name); is {
			next.CoOwners = without(next.CoOwners, person.ID)
		}
	}
	next.CoOwners = sortedPeople(without(slices.Concat(next.CoOwners, wanted.CoOwners), b.OwnerID))
	if change.Attendees != nil {
		next.Attendees = nil
	}
	next.Attendees = slices.Compact(slices.Sorted(slices.Values(append(missing(next.Attendees, change.RemoveAttendees), wanted.Attendees...))))
	var invalid models.Invalid
	countCoOwners(&invalid, len(next.CoOwners))
	countAttendees(&invalid, len(next.Attendees))
	return next, invalid.Err()
}

func without(people []models.Person, id models.ID) []models.Person {
	return slices.DeleteFunc(slices.Clone(people), func(p models.Person) bool { return p.ID == id })
}

func missing[T comparable](these, from []T) []T {
	return slices.DeleteFunc(slices.Clone(these), func(one T) bool { return slices.Contains(from, one) })
}

func reshare(ctx context.Context, tx *calendar.Tx, actor models.Actor, b *models.Booking, next models.Participation, news sharingNews) error {
	was := b.Shared()
	var events []models.Event
	if was.Description != next.Description || was.MeetingURL != next.MeetingURL {
		events = append(events, record.Event(tx, actor, b, "Changed the description or the meeting link", "", models.Span{}).Telling(models.NoticeMoved))
	}
	for _, c := range []struct {
		people    []models.Person
		addresses []string
		what      string
		told      message
	}{
		{missing(next.CoOwners, was.CoOwners), nil, "Added as co-owners: ", message{"Shared", "made you a co-owner"}},
		{missing(was.CoOwners, next.CoOwners), nil, "No longer co-owners: ", message{"Taken off", "took you off it as a co-owner"}},
		{nil, missing(next.Attendees, was.Attendees), "Invited ", message{"Invitation", "invites you"}},
		{nil, missing(was.Attendees, next.Attendees), "No longer invited: ", message{"Taken off", "took you off it as an attendee"}},
	} {
		names := slices.Clone(c.addresses)
		for _, address := range c.addresses {
			news.add(0, address, c.told, b)
		}
		for _, p := range c.people {
			names = append(names, p.Label())
			news.add(p.ID, "", c.told, b)
		}
		if len(names) > 0 {
			events = append(events, record.Event(tx, actor, b, c.what+strings.Join(names, ", "), "", models.Span{}))
		}
	}
	if events == nil {
		return nil
	}
	var size models.Bytes
	for _, e := range events {
		// The names in a line of the history are also in the participants' rows, and in an index of those.
		size += 3 * models.Bytes(len(e.What))
		if err := tx.Log(ctx, e); err != nil {
			return err
		}
	}
	if err := admitCoOwners(ctx, tx, actor, b, was.CoOwners, next.CoOwners); err != nil {
		return err
	}
	b.Sharing = &next
	if err := record.KeepText(ctx, tx, actor, b); err != nil {
		return err
	}
	// Taking people off is never refused.
	if len(missing(next.Attendees, was.Attendees))+len(missing(next.CoOwners, was.CoOwners)) > 0 {
		if err := record.AllowStoring(ctx, tx, actor, size); err != nil {
			return err
		}
	}
	return cmp.Or(record.Save(ctx, tx, b), tx.SaveParticipants(ctx, b), wakeReserving(ctx, tx, b))
}

// wakeReserving has the sites follow a change in who may use a session's reservation.
func wakeReserving(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	for _, h := range b.Current() {
		if site := tx.Snapshot().Inventory.Site(h.SiteID); b.IsSession() && site != nil && site.Driver.MakesReservations() {
			if err := tx.WakeSiteDuty(ctx, site, models.DutyReserve, tx.Now); err != nil {
				return err
			}
		}
	}
	return nil
}

// Declining gives those of a booking's attendees who have asked for no more mail.
func (s *Service) Declining(ctx context.Context, actor models.Actor, b *models.Booking) ([]string, error) {
	if !b.ChangeableBy(actor) || len(b.Shared().Attendees) == 0 {
		return nil, nil
	}
	return s.store.DecliningGuests(ctx, b.Sharing.Attendees)
}

// admitCoOwners lets in the co-owners whom the owner has added, and nobody else's. Those who are taken off lose that.
func admitCoOwners(ctx context.Context, tx *calendar.Tx, actor models.Actor, b *models.Booking, before, after []models.Person) error {
	for _, gone := range missing(before, after) {
		if err := tx.SetCompanion(ctx, b.ID, gone.ID, false); err != nil {
			return err
		}
	}
	if !b.IsOwnOf(actor) {
		return nil
	}
	for _, added := range missing(after, before) {
		if err := tx.SetCompanion(ctx, b.ID, added.ID, true); err != nil {
			return err
		}
	}
	return nil
}
