package maintenance

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// List gives the maintenance during a span, soonest first. Everyone may know of it.
func (s *Service) List(ctx context.Context, actor models.Actor, during models.Span) ([]models.Maintenance, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.store.MaintenanceDuring(ctx, during)
}

// Get gives some maintenance, past or to come.
func (s *Service) Get(ctx context.Context, actor models.Actor, id models.ID) (*models.Maintenance, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.store.Maintenance(ctx, id)
}

// Closure gives what its cluster has for some maintenance. A site's own words may name addresses, so only its operators get those.
func (s *Service) Closure(ctx context.Context, actor models.Actor, m models.Maintenance) (models.Closure, error) {
	if !actor.Known() {
		return models.Closure{}, models.ErrUnauthenticated
	}
	clusters, err := s.store.Clusters(ctx)
	closure := clusters[m.SiteID].ClosureOf(m, s.calendar.Now())
	if closure.Problem != "" && !actor.Operates(m.SiteID) {
		closure.Problem = "the site's operators can see why"
	}
	return closure, err
}

// Stranded gives the bookings that are still in the way of maintenance, and what becomes of each.
func (s *Service) Stranded(ctx context.Context, actor models.Actor, id models.ID) ([]models.Stranded, error) {
	m, err := operated(ctx, s.store, actor, id)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return s.foresee(ctx, snapshot, *m, inTheWay(snapshot, s.calendar.Now(), *m))
}

// CountStranded counts them from the calendar in memory, and reads no booking.
func (s *Service) CountStranded(ctx context.Context, actor models.Actor, m models.Maintenance) (int, error) {
	if !actor.Operates(m.SiteID) {
		return 0, models.ErrForbidden
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	return len(inTheWay(snapshot, s.calendar.Now(), m)), nil
}

func operated(ctx context.Context, st *store.Store, actor models.Actor, id models.ID) (*models.Maintenance, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	m, err := st.Maintenance(ctx, id)
	if err != nil {
		return nil, err
	}
	if !actor.Operates(m.SiteID) {
		return nil, models.ErrForbidden
	}
	return m, nil
}

func (s *Service) foresee(ctx context.Context, snapshot *plan.Snapshot, m models.Maintenance, ids []models.ID) ([]models.Stranded, error) {
	bookings, err := s.bookings(ctx, ids)
	return Foresee(snapshot, s.calendar.Now(), bookings, m), err
}

// bookings reads some, soonest first.
func (s *Service) bookings(ctx context.Context, ids []models.ID) ([]models.Booking, error) {
	var bookings []models.Booking
	for batch := range slices.Chunk(ids, models.MaxPage) {
		found, err := s.store.Bookings(ctx, models.BookingFilter{IDs: batch})
		if err != nil {
			return nil, err
		}
		bookings = append(bookings, found...)
	}
	slices.SortStableFunc(bookings, func(a, b models.Booking) int { return int(a.Start - b.Start) })
	return bookings, nil
}
