package sharing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// namesInFull is how many people a line of each occurrence's history names. More are named in one occurrence's only.
const namesInFull = 3

// ChangeSharing sets a booking's description, meeting link, co-owners or attendees, and tells those whom it concerns.
func (s *Service) ChangeSharing(ctx context.Context, actor models.Actor, id models.ID, change models.SharingChange) (*models.Booking, error) {
	// One who leaves meanwhile has no rights as a co-owner, so the members need no second look.
	members, err := s.Members(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	wanted, err := checkSharing(change, members)
	if err != nil {
		return nil, err
	}
	return s.edit(ctx, actor, id, func(ctx context.Context, view *calendar.View, _ *models.Booking) error {
		bookings, err := sharedReach(ctx, s.store, actor, id, change.Reach)
		if err != nil {
			return err
		}
		r, err := decideSharing(actor, bookings, change, wanted)
		if err != nil || r.edits == nil {
			return err
		}
		if r.notices, err = r.news().notices(ctx, s.store, actor, view.Now()); err != nil {
			return err
		}
		return s.commit(ctx, &r.outcome, func(tx *calendar.Tx) error { return r.record(ctx, tx) })
	})
}

// resharing is a change of sharing that has been decided.
type resharing struct {
	outcome
	actor  models.Actor
	groups []*regrouping
	edits  []sharingEdit
}

// regrouping is what a change does to the people of some bookings, which have one owner and one list.
type regrouping struct {
	bookings           []*models.Booking
	list               *store.ParticipantList
	joined, left       []models.Person
	invited, uninvited []string
}

// sharingEdit is what a change does to one booking.
type sharingEdit struct {
	booking  *models.Booking
	row      *store.SharingRow
	reworded bool
	// lines are for its history, and say who came and went.
	lines []string
}

func decideSharing(actor models.Actor, bookings []models.Booking, change models.SharingChange, wanted models.Participation) (r *resharing, err error) {
	r = &resharing{actor: actor, outcome: outcome{read: bookings}}
	type people struct {
		owner models.ID
		list  string
	}
	groups := map[people]*regrouping{}
	var row *store.SharingRow
	for i := range bookings {
		b := &bookings[i]
		was, key := b.Shared(), people{b.OwnerID, b.Shared().List}
		g := groups[key]
		if g == nil {
			if g, err = regroup(b, change, wanted); err != nil {
				return nil, err
			}
			groups[key], r.groups = g, append(r.groups, g)
		}
		g.bookings = append(g.bookings, b)

		next := *b
		next.Sharing = reworded(was, change, wanted)
		edit := sharingEdit{booking: b, lines: g.lines(b), reworded: next.Sharing.Description != was.Description || next.Sharing.MeetingURL != was.MeetingURL}
		if !edit.reworded && edit.lines == nil {
			continue
		}
		if row, err = store.SharingRowOf(&next, g.list, row); err != nil {
			return nil, err
		}
		edit.row = row
		r.edits = append(r.edits, edit)
		r.replaceList(was.List, g.list)
	}
	return r, nil
}

// reworded gives the wanted texts that a change names, and the others as they were.
func reworded(was models.Participation, change models.SharingChange, wanted models.Participation) *models.Participation {
	if change.Description != nil {
		was.Description = wanted.Description
	}
	if change.MeetingURL != nil {
		was.MeetingURL = wanted.MeetingURL
	}
	return &was
}

func regroup(b *models.Booking, change models.SharingChange, wanted models.Participation) (*regrouping, error) {
	was := b.Shared()
	next := was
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
	return &regrouping{
		list:   store.ListOf(next),
		joined: missingPeople(next.CoOwners, was.CoOwners), left: missingPeople(was.CoOwners, next.CoOwners),
		invited: missing(next.Attendees, was.Attendees), uninvited: missing(was.Attendees, next.Attendees),
	}, invalid.Err()
}

func sortedPeople(people []models.Person) []models.Person {
	slices.SortFunc(people, func(a, b models.Person) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(people, func(a, b models.Person) bool { return a.ID == b.ID })
}

func missing(these, from []string) []string {
	return slices.DeleteFunc(slices.Clone(these), func(one string) bool { return slices.Contains(from, one) })
}

func missingPeople(these, from []models.Person) []models.Person {
	ids := idsOf(from)
	return slices.DeleteFunc(slices.Clone(these), func(p models.Person) bool { return slices.Contains(ids, p.ID) })
}

func idsOf(people []models.Person) (ids []models.ID) {
	for _, p := range people {
		ids = append(ids, p.ID)
	}
	return ids
}

func labelsOf(people []models.Person) (labels []string) {
	for _, p := range people {
		labels = append(labels, p.Label())
	}
	return labels
}

// lines words the change for the history of one of the bookings.
func (g *regrouping) lines(b *models.Booking) (lines []string) {
	say := func(what string, names []string) {
		switch first := g.bookings[0]; {
		case len(names) == 0:
		case len(names) <= namesInFull || b == first:
			lines = append(lines, what+strings.Join(names, ", "))
		default:
			lines = append(lines, fmt.Sprintf("%s%s and %d more, who are named in the history of booking %s", what, names[0], len(names)-1, first.ID))
		}
	}
	say("Added as co-owners: ", labelsOf(g.joined))
	say("No longer co-owners: ", labelsOf(g.left))
	say("Invited ", g.invited)
	say("No longer invited: ", g.uninvited)
	return lines
}

func (r *resharing) news() news {
	n := news{}
	for _, g := range r.groups {
		for _, p := range g.joined {
			n.add(p.ID, "", message{"Shared", "made you a co-owner"}, g.bookings...)
		}
		for _, p := range g.left {
			n.add(p.ID, "", message{"Taken off", "took you off it as a co-owner"}, g.bookings...)
		}
		for _, address := range g.invited {
			n.add(0, address, message{"Invitation", "invites you"}, g.bookings...)
		}
		for _, address := range g.uninvited {
			n.add(0, address, message{"Taken off", "took you off it as an attendee"}, g.bookings...)
		}
	}
	return n
}

func (r *resharing) record(ctx context.Context, tx *calendar.Tx) error {
	var stored models.Bytes
	formerTexts := map[string]bool{}
	for _, edit := range r.edits {
		added, err := edit.record(ctx, tx, r.actor)
		if err != nil {
			return err
		}
		stored += added
		formerTexts[edit.booking.TextDigest] = true
	}
	delete(formerTexts, "")
	for _, digest := range slices.Sorted(maps.Keys(formerTexts)) {
		if err := tx.DropUnusedText(ctx, digest); err != nil {
			return err
		}
	}
	for _, g := range r.groups {
		if err := g.admit(ctx, tx, r.actor); err != nil {
			return err
		}
		stored += g.size()
	}
	if stored == 0 {
		return nil
	}
	return record.AllowStoring(ctx, tx, r.actor, stored)
}

// record gives the bytes of long text that it has added.
func (e sharingEdit) record(ctx context.Context, tx *calendar.Tx, actor models.Actor) (models.Bytes, error) {
	if e.reworded {
		event := record.Event(tx, actor, e.booking, "Changed the description or the meeting link", "", models.Span{})
		if err := tx.Log(ctx, event.Telling(models.NoticeMoved)); err != nil {
			return 0, err
		}
	}
	for _, line := range e.lines {
		if err := tx.Log(ctx, record.Event(tx, actor, e.booking, line, "", models.Span{})); err != nil {
			return 0, err
		}
	}
	return tx.SaveSharing(ctx, e.booking.ID, e.row, tx.Now)
}

// lineSize is about what a short line of a history takes in the database.
const lineSize = 256

// size is what adding people stores. Taking them off counts as nothing, so that it is never refused.
func (g *regrouping) size() models.Bytes {
	if len(g.joined)+len(g.invited) == 0 {
		return 0
	}
	return g.list.Size() + models.Bytes(len(g.bookings))*lineSize
}

// admit lets in the co-owners whom the owner has added, and nobody else's. Those who are taken off lose that.
// A notebook is a shell as its owner, so letting anyone into one is an act of its own.
func (g *regrouping) admit(ctx context.Context, tx *calendar.Tx, actor models.Actor) error {
	var running []models.ID
	for _, b := range g.bookings {
		if runsWork(b) {
			running = append(running, b.ID)
		}
	}
	if running == nil || len(g.joined)+len(g.left) == 0 {
		return nil
	}
	var admitted []models.ID
	application := session.Named(tx.Snapshot().Inventory, g.bookings[0].Application)
	if g.bookings[0].IsOwnOf(actor) && (application == nil || !application.Recipe.IsPersonal()) {
		admitted = idsOf(g.joined)
	}
	if err := tx.SetCompanions(ctx, running, admitted, idsOf(g.left)); err != nil {
		return err
	}
	return wakeReserving(ctx, tx, g.bookings)
}
