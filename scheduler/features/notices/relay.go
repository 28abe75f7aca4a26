package notices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	// maxEvents and maxNotices bound one transaction. They have room for the longest series, with all its people.
	maxEvents  = 2 * models.MaxOccurrences
	maxNotices = 1000
	// maxAlike is the most notices of one kind that a reader gets at once. More become one.
	maxAlike = 5
)

// relay turns the untold lines of the log into notices.
func (s *Service) relay(ctx context.Context) error {
	for limit := maxEvents; ; {
		events, err := s.Store.UntoldEvents(ctx, limit)
		if err != nil || len(events) == 0 {
			return err
		}
		notices, err := s.noticesOf(ctx, events)
		if err != nil {
			return err
		}
		if len(notices) > maxNotices && len(events) > 1 {
			limit = max(1, len(events)*maxNotices/len(notices)/2)
			continue
		}
		owed, err := s.owedAllClear(ctx, events)
		if err != nil {
			return err
		}
		err = s.once(ctx, func(tx *store.Store) error {
			if err := tx.MarkTold(ctx, mapped(events, func(e models.Event) models.ID { return e.ID })); err != nil {
				return err
			}
			if err := tx.AddWarnings(ctx, owed, s.Calendar.Now(), calm); err != nil {
				return err
			}
			return tx.AddNotices(ctx, notices)
		})
		if err != nil || len(events) < limit {
			return err
		}
		if len(notices) < maxNotices/4 {
			limit = min(2*limit, maxEvents)
		}
	}
}

// reader is a person, or else an attendee who has no account.
type reader struct {
	person  models.ID
	address string
}

// news is an event as one reader may know it.
type news struct {
	*models.Event
	booking *models.Booking
	// attending readers learn only what their calendars need. Others may open the booking's page.
	attending, mayOpen bool
}

type heading struct {
	reader
	kind models.NoticeKind
}

// audience finds whom events concern, and gathers their news.
type audience struct {
	store  *store.Store
	now    models.Time
	actors map[reader]models.Actor
	roles  map[models.Scope][]models.ID

	news  map[heading][]news
	order []heading
}

func (s *Service) noticesOf(ctx context.Context, events []models.Event) (notices []models.Notice, err error) {
	bookings, err := bookingsByID(ctx, s.Store, mapped(events, func(e models.Event) models.ID { return e.BookingID }))
	if err != nil {
		return nil, err
	}
	a := audience{store: s.Store, now: s.Calendar.Now(), actors: map[reader]models.Actor{}, roles: map[models.Scope][]models.ID{}, news: map[heading][]news{}}
	for i := range events {
		e := &events[i]
		if b := bookings[e.BookingID]; worthTelling(e, b) {
			if err := a.tellOwners(ctx, e, b); err != nil {
				return nil, err
			}
			if err := a.tellAttendees(ctx, e, b); err != nil {
				return nil, err
			}
			if err := a.tellApprovers(ctx, e, b); err != nil {
				return nil, err
			}
		}
	}
	for _, h := range a.order {
		for _, group := range grouped(a.news[h]) {
			notices = append(notices, summary(h, group, a.now))
		}
	}
	return notices, nil
}

// worthTelling spares people the progress of each item of a workflow, and two warnings of a session's end.
func worthTelling(e *models.Event, b *models.Booking) bool {
	switch e.Untold {
	case models.NoticeEnding:
		return b.WorkflowID == 0 && (e.ID != 0 || !b.IsSession())
	case models.NoticeStarting, models.NoticeReady:
		return b.WorkflowID == 0
	case models.NoticeConfirmed:
		return b.WorkflowID == 0 || e.PersonID != 0
	}
	return true
}

// changesCalendars reports whether a kind of notice comes with an invitation. A reminder
// does not, since a calendar program would file it as an update and hide its text.
func changesCalendars(kind models.NoticeKind) bool {
	return slices.Contains([]models.NoticeKind{
		models.NoticeConfirmed, models.NoticeMoved, models.NoticeCancelled, models.NoticeShared, models.NoticePreempted, models.NoticeFailed,
	}, kind)
}

func (a *audience) add(h heading, n news) {
	if a.news[h] == nil {
		a.order = append(a.order, h)
	}
	a.news[h] = append(a.news[h], n)
}

// actor gives a person with their roles, or an address with whoever holds it. One that nobody holds has no ID.
func (a *audience) actor(ctx context.Context, r reader) (actor models.Actor, err error) {
	if known, is := a.actors[r]; is {
		return known, nil
	}
	id := r.person
	if id == 0 {
		var holder *models.Person
		if holder, err = a.store.PersonHolding(ctx, r.address); err == nil {
			id = holder.ID
		}
	}
	if err == nil {
		actor, err = a.store.Actor(ctx, id)
	}
	if err != nil && !errors.Is(err, models.ErrNotFound) {
		return actor, err
	}
	a.actors[r] = actor.At(a.now)
	return a.actors[r], nil
}

func (a *audience) tellOwners(ctx context.Context, e *models.Event, b *models.Booking) error {
	if e.Untold == models.NoticeApproval {
		return nil
	}
	for _, id := range b.Owners() {
		owner, err := a.actor(ctx, reader{person: id})
		if err != nil {
			return err
		}
		if b.OwnedBy(owner) {
			a.add(heading{reader{person: id}, e.Untold}, news{Event: e, booking: b, mayOpen: true})
		}
	}
	return nil
}

func (a *audience) tellAttendees(ctx context.Context, e *models.Event, b *models.Booking) error {
	if !changesCalendars(e.Untold) {
		return nil
	}
	for _, address := range b.Shared().Attendees {
		to := reader{address: address}
		attendee, err := a.actor(ctx, to)
		if err != nil {
			return err
		}
		if attendee.ID != 0 {
			to = reader{person: attendee.ID}
		}
		if attendee.ID == 0 || !b.OwnedBy(attendee) {
			a.add(heading{to, e.Untold}, news{Event: e, booking: b, attending: true, mayOpen: b.VisibleTo(attendee)})
		}
	}
	return nil
}

// tellApprovers asks again when a pending booking changes, since what they saw is no longer what they would approve.
func (a *audience) tellApprovers(ctx context.Context, e *models.Event, b *models.Booking) (err error) {
	if b.State != models.Pending || e.Untold != models.NoticeApproval && (e.Untold != models.NoticeMoved || e.Start == 0) {
		return nil
	}
	var approvers []models.ID
	for _, approval := range b.Approvals {
		if approval.GivenBy != "" {
			continue
		}
		if a.roles[approval.Scope] == nil {
			if a.roles[approval.Scope], err = a.store.Holding(ctx, approval.Scope, a.now); err != nil {
				return err
			}
		}
		approvers = append(approvers, a.roles[approval.Scope]...)
	}
	for _, id := range distinct(approvers) {
		a.add(heading{reader{person: id}, models.NoticeApproval}, news{Event: e, booking: b, mayOpen: true})
	}
	return nil
}

// family is a series, a workflow, or else a booking by itself.
type family struct{ series, workflow, booking models.ID }

func familyOf(b *models.Booking) family {
	if b.SeriesID == 0 && b.WorkflowID == 0 {
		return family{booking: b.ID}
	}
	return family{series: b.SeriesID, workflow: b.WorkflowID}
}

// grouped keeps each family's news together, and all of it if there is much.
func grouped(all []news) (groups [][]news) {
	places := map[family]int{}
	for _, n := range all {
		place, known := places[familyOf(n.booking)]
		if !known {
			place = len(groups)
			if place == maxAlike {
				return [][]news{all}
			}
			places[familyOf(n.booking)], groups = place, append(groups, nil)
		}
		groups[place] = append(groups[place], n)
	}
	return groups
}

// summary is the one notice for a group of news. What readers did themselves is not new to them.
func summary(h heading, group []news, now models.Time) models.Notice {
	first := slices.MinFunc(group, func(x, y news) int { return cmp.Compare(x.booking.Start, y.booking.Start) })
	b, ids := first.booking, distinct(mapped(group, func(n news) models.ID { return n.BookingID }))
	notice := models.Notice{
		At: now, PersonID: h.person, Address: h.address, Kind: h.kind, Subject: h.kind.Topic().Label + ": " + b.Name, Link: "/bookings/" + b.ID.String(),
		Text: told(group, h.person), Seen: !slices.ContainsFunc(group, func(n news) bool { return n.PersonID != h.person }),
	}
	if !b.Unscheduled() {
		notice.Span = b.Span
	}
	related := !slices.ContainsFunc(group, func(n news) bool { return familyOf(n.booking) != familyOf(b) })
	switch {
	case len(ids) == 1:
	case related && b.SeriesID != 0:
		notice.Subject += fmt.Sprintf(" (%d times)", len(ids))
	case related:
		notice.Subject, notice.Link = fmt.Sprintf("%s and %d more of its workflow", notice.Subject, len(ids)-1), "/workflows/"+b.WorkflowID.String()
	default:
		notice.Subject, notice.Link, notice.Span = fmt.Sprintf("%s and %d more", notice.Subject, len(ids)-1), "/bookings", models.Span{}
	}
	switch {
	case h.kind == models.NoticeApproval && len(ids) > 1:
		notice.Link = "/approvals"
	case !first.mayOpen:
		notice.Link = ""
	}
	if changesCalendars(h.kind) {
		notice.Bookings = ids
	}
	return notice
}

// told gives the first few different things that a group says, one to a line.
func told(group []news, to models.ID) (text string) {
	said := map[string]bool{}
	for _, n := range group {
		line := n.What + "."
		if n.ID == 0 && n.Untold == models.NoticeStarting && n.booking.AwaitsCheckIn() {
			line += fmt.Sprintf(" Check in on its page within %s of the start, or it is released.", n.booking.CheckIn.Within)
		}
		if n.PersonID != 0 && n.PersonID != to {
			line = n.What + " (" + n.Who + ")."
		}
		if n.attending {
			line = "You are an attendee, invited by " + n.booking.Owner.Label() + "."
		}
		if len(said) < maxAlike && !said[line] {
			said[line], text = true, text+"\n"+line
		}
	}
	return text[1:]
}

func bookingsByID(ctx context.Context, st *store.Store, ids []models.ID) (map[models.ID]*models.Booking, error) {
	byID := map[models.ID]*models.Booking{}
	for batch := range slices.Chunk(distinct(ids), models.MaxPage) {
		bookings, err := st.Bookings(ctx, models.BookingFilter{IDs: batch})
		if err != nil {
			return nil, err
		}
		for i := range bookings {
			byID[bookings[i].ID] = &bookings[i]
		}
	}
	return byID, nil
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func distinct(ids []models.ID) []models.ID { return slices.Compact(slices.Sorted(slices.Values(ids))) }
