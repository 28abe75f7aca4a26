package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const defaultPage = 50

// Get reads a booking. One that the actor may not see is not found.
func (s *Service) Get(ctx context.Context, actor models.Actor, id models.ID) (*models.Booking, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	found, err := s.read(ctx, models.BookingFilter{IDs: []models.ID{id}})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 || !found[0].VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	return &found[0], nil
}

// getAfter answers a change with the booking as it now is, unless the change failed.
func (s *Service) getAfter(ctx context.Context, actor models.Actor, id models.ID, err error) (*models.Booking, error) {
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
	limit := cmp.Or(filter.Limit, defaultPage)
	filter.Limit = limit + 1
	if page, err = s.read(ctx, filter); len(page) > limit {
		page, next = page[:limit], store.CursorAfter(&page[limit-1])
	}
	return page, next, err
}

func (s *Service) read(ctx context.Context, filter models.BookingFilter) ([]models.Booking, error) {
	bookings, err := s.store.Bookings(ctx, filter)
	if err != nil {
		return nil, err
	}
	// Read second, so that it knows every host that the bookings name.
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for i := range bookings {
		seat(snapshot.Inventory, &bookings[i])
	}
	return bookings, s.store.FillInSecuring(ctx, snapshot.Inventory, bookings, s.calendar.Now())
}

// seat fills in where each part is, by name.
func seat(inv *models.Inventory, b *models.Booking) {
	b.Seating = make([]models.Seating, len(b.Parts))
	for i, part := range b.Parts {
		var hosts models.HostSet
		for _, h := range b.Current() {
			if h.PoolID == 0 && h.Part == i {
				hosts, part.Site = hosts.Union(h.Hosts), inv.Site(h.SiteID).Name
			}
		}
		b.Seating[i] = models.Seating{Part: part, Hosts: inv.HostNames(hosts)}
	}
}

// History gives what has happened to a booking, oldest first.
func (s *Service) History(ctx context.Context, actor models.Actor, id models.ID) ([]models.Event, error) {
	if _, err := visible(ctx, s.store, actor, id); err != nil {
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

// Processes gives a booking's application as it was last seen. What runs as a member may
// print their secrets, so only those who may change the booking or connect to it get the output.
func (s *Service) Processes(ctx context.Context, actor models.Actor, id models.ID) ([]models.Process, error) {
	b, err := visible(ctx, s.store, actor, id)
	if err != nil {
		return nil, err
	}
	processes, err := s.store.ProcessesOf(ctx, id)
	if err != nil || b.ChangeableBy(actor) {
		return processes, err
	}
	companions, err := s.store.Companions(ctx, id)
	if !mayConnect(actor, b, companions) {
		for i := range processes {
			processes[i].Output = ""
		}
	}
	return processes, err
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
		if !b.ChangeableBy(actor) {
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
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	o, err := reorder(ctx, s.store, b)
	if err != nil {
		return nil, err
	}
	_ = o.settleApplication(snapshot.Inventory) // A template that has changed since does not make the placement wrong.
	g := newGate(snapshot, s.calendar.Now(), o)
	without := snapshot.Apply(models.Edit{Drop: b.Holds})
	var placements []models.Placement
	for i, part := range b.Parts {
		placement := without.WhyHere(part, o.SessionLength(), holdsOfPart(b, i), g.open)
		placement.Seating, placement.Jointly = b.Seating[i], b.Queue != nil && b.Queue.Allocated != nil
		if anywhere := part; part.Site == "" || part.SplitOf > 0 {
			anywhere.Site, placement.Policy = "", o.PolicyFor(part)
			placement.Sites = without.Standings(part, o.SessionLength(), holdsOfPart(b, i), g.now, g.dataTerms(), func(site *models.Site) string {
				_, why := g.closedTo(anywhere, site)
				return why
			})
		}
		placements = append(placements, placement)
	}
	return placements, nil
}

// Applications lists what a booking can run, with their parameters and none of their commands.
func (s *Service) Applications(ctx context.Context, actor models.Actor) ([]models.Application, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	applications := runnable(snapshot.Inventory)
	for i, a := range applications {
		applications[i].Recipe = models.Recipe{Parameters: a.Recipe.Parameters, Elastic: a.Recipe.Elastic}
	}
	return applications, nil
}

func visible(ctx context.Context, st *store.Store, actor models.Actor, id models.ID) (*models.Booking, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	b, err := st.BookingWithHolds(ctx, id)
	if err == nil && !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	return b, err
}

func changeable(ctx context.Context, st *store.Store, actor models.Actor, id models.ID) (*models.Booking, error) {
	b, err := visible(ctx, st, actor, id)
	if err == nil && !b.ChangeableBy(actor) {
		return nil, fmt.Errorf("%w: only a booking's owner, or an admin of its community, can change it", models.ErrForbidden)
	}
	return b, err
}
