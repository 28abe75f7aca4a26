package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/pure/guarantee"
)

// DefaultPage is how many a list gives, unless told.
const DefaultPage = 50

// Get reads a booking. One that the actor may not see is not found.
func (s *Service) Get(ctx context.Context, actor models.Actor, id models.ID) (*models.Booking, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	found, err := s.Read(ctx, models.BookingFilter{IDs: []models.ID{id}})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 || !found[0].VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	return &found[0], s.fillInLeftOut(ctx, actor, &found[0])
}

// GetAfter answers a change with the booking as it now is, unless the change failed.
func (s *Service) GetAfter(ctx context.Context, actor models.Actor, id models.ID, err error) (*models.Booking, error) {
	if err != nil {
		return nil, err
	}
	return s.Get(ctx, actor, id)
}

// List gives a page of the bookings of the actor's communities, or of all for
// an operator, and the cursor of the next page if there is one.
func (s *Service) List(ctx context.Context, actor models.Actor, filter models.BookingFilter) (page []models.Booking, next string, err error) {
	if filter, err = readable(actor, filter); err != nil {
		return nil, "", err
	}
	if filter.Limit < 0 || filter.Limit > models.MaxPage {
		return nil, "", models.InvalidField("limit", "use a number from 1 to %d", models.MaxPage)
	}
	limit := cmp.Or(filter.Limit, DefaultPage)
	filter.Limit = limit + 1
	if page, err = s.Read(ctx, filter); len(page) > limit {
		page, next = page[:limit], store.CursorAfter(&page[limit-1])
	}
	return page, next, err
}

// Read gives the bookings that a filter selects, with where they are. It does not check who is asking.
func (s *Service) Read(ctx context.Context, filter models.BookingFilter) ([]models.Booking, error) {
	bookings, err := s.store.Bookings(ctx, filter)
	if err != nil {
		return nil, err
	}
	// The snapshot is taken after the bookings are read, so that it knows every host that they name.
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for i := range bookings {
		quote.FillInSeating(snapshot.Inventory, &bookings[i])
	}
	return bookings, s.store.FillInSecuring(ctx, snapshot.Inventory, bookings, s.calendar.Now())
}

// History gives what has happened to a booking, oldest first.
func (s *Service) History(ctx context.Context, actor models.Actor, id models.ID) ([]models.Event, error) {
	if _, err := Visible(ctx, s.store, actor, id); err != nil {
		return nil, err
	}
	return s.store.EventsOf(ctx, id)
}

// Trouble says why Berth's last attempt for a booking that is under way failed, if it
// did. The site's own words may name its addresses, so they are for operators.
func (s *Service) Trouble(ctx context.Context, actor models.Actor, b *models.Booking) (string, error) {
	if !b.VisibleTo(actor) {
		return "", models.ErrNotFound
	}
	if !b.State.Underway() {
		return "", nil
	}
	switch step, err := s.store.StepOf(ctx, b.ID); {
	case errors.Is(err, models.ErrNotFound):
		return "", nil
	case err != nil || step.Failures == 0:
		return "", err
	case actor.IsOperator():
		return "Berth is trying again after this: " + step.Error, nil
	}
	return "A site does not answer, or refuses. Berth is trying again, and its operators can see why", nil
}

// Machines gives a booking's machines as they were last seen. A console can
// show secrets, so only those who may change the booking get that.
func (s *Service) Machines(ctx context.Context, actor models.Actor, b *models.Booking) ([]models.Machine, error) {
	if !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	if !slices.ContainsFunc(b.Parts, func(p models.Part) bool { return p.Image != "" }) {
		return nil, nil
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	machines, err := s.store.MachinesOf(ctx, b.ID)
	for i := range machines {
		m := &machines[i]
		if image := snapshot.Inventory.ImageNamed(b.Parts[m.Part].Image); image != nil {
			m.Login = image.Login
		}
		if b.State.Final() {
			m.State = models.Gone
		}
		if !b.ChangeableBy(actor) || actor.MayAct() != nil {
			m.Console = ""
		}
	}
	return machines, err
}

// WhyHere says why each part of a booking that has not ended is on its hosts, as the calendar now is.
func (s *Service) WhyHere(ctx context.Context, actor models.Actor, id models.ID) ([]models.Placement, error) {
	b, err := s.Get(ctx, actor, id)
	if err != nil || b.State.Final() || b.State == models.Ending || b.Unscheduled() {
		return nil, err
	}
	view, err := s.calendar.View(ctx)
	if err != nil {
		return nil, err
	}
	return quote.WhyHere(ctx, view, b)
}

// Visible reads a booking with its holds. One that the actor may not see is not found.
func Visible(ctx context.Context, st *store.Store, actor models.Actor, id models.ID) (*models.Booking, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	b, err := st.BookingWithHolds(ctx, id)
	if err == nil && !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	return b, err
}

// Changeable is Visible for a booking that the actor must be allowed to change.
func Changeable(ctx context.Context, st *store.Store, actor models.Actor, id models.ID) (*models.Booking, error) {
	b, err := Visible(ctx, st, actor, id)
	if err == nil && !b.ChangeableBy(actor) {
		return nil, errNotOwn
	}
	return b, err
}

var errNotOwn = fmt.Errorf("%w: only a booking's owner, or an admin of its community, can change it", models.ErrForbidden)

// retimeable is Changeable, but also for the operators of its sites.
func retimeable(ctx context.Context, st *store.Store, actor models.Actor, id models.ID) (*models.Booking, error) {
	b, err := Visible(ctx, st, actor, id)
	if err == nil && !b.RetimeableBy(actor) {
		return nil, errNotOwn
	}
	return b, err
}

// Neighbours gives the bookings that one depends on, and those that depend on it, as far as the actor may see them.
func (s *Service) Neighbours(ctx context.Context, actor models.Actor, b *models.Booking) (models.Neighbours, error) {
	if !b.VisibleTo(actor) {
		return models.Neighbours{}, models.ErrNotFound
	}
	n, err := quote.NeighboursOf(ctx, s.store, b)
	hidden := func(other models.Neighbour) bool { return !other.VisibleTo(actor) }
	return models.Neighbours{Before: slices.DeleteFunc(n.Before, hidden), After: slices.DeleteFunc(n.After, hidden)}, err
}

// Verdict gives a booking's, or nil if it has none: it has not ended, or was called off.
func (s *Service) Verdict(ctx context.Context, actor models.Actor, b *models.Booking) (*models.Verdict, error) {
	if !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	if !b.State.Final() || !guarantee.Judges(b) {
		return nil, nil
	}
	return s.store.Verdict(ctx, b.ID)
}

// MarkRisks fills in what stands in the way of those of some bookings that the actor may see.
func (s *Service) MarkRisks(ctx context.Context, actor models.Actor, bookings ...*models.Booking) error {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	seen := slices.DeleteFunc(slices.Clone(bookings), func(b *models.Booking) bool { return !b.VisibleTo(actor) })
	return record.MarkRisks(ctx, s.store, snapshot, s.calendar.Now(), seen...)
}

// MarkRisksIn is MarkRisks for a list.
func (s *Service) MarkRisksIn(ctx context.Context, actor models.Actor, list []models.Booking) error {
	bookings := make([]*models.Booking, len(list))
	for i := range list {
		bookings[i] = &list[i]
	}
	return s.MarkRisks(ctx, actor, bookings...)
}
