package booking

import (
	"context"
	"iter"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// Find searches and sorts what List would give.
func (s *Service) Find(ctx context.Context, actor models.Actor, filter models.BookingFilter, search models.Search) ([]models.Booking, error) {
	count, each, err := s.FindEach(ctx, actor, filter, search)
	if err != nil {
		return nil, err
	}
	found := make([]models.Booking, 0, count)
	for b, err := range each {
		if err != nil {
			return nil, err
		}
		found = append(found, b)
	}
	return found, nil
}

// FindEach is Find for more bookings than should be in memory at once. It reads a few at a time, as they are taken.
func (s *Service) FindEach(ctx context.Context, actor models.Actor, filter models.BookingFilter, search models.Search) (int, iter.Seq2[models.Booking, error], error) {
	filter, err := readable(actor, filter)
	if err != nil {
		return 0, nil, err
	}
	ids, err := s.store.FindBookings(ctx, filter, search)
	return len(ids), store.InBatches(ids, func(batch []models.ID) ([]models.Booking, error) {
		return s.Read(ctx, models.BookingFilter{IDs: batch})
	}), err
}

// readable narrows a filter to the communities that the actor sees.
func readable(actor models.Actor, filter models.BookingFilter) (models.BookingFilter, error) {
	if !actor.Known() {
		return filter, models.ErrUnauthenticated
	}
	if filter.Communities == nil {
		filter.Communities = actor.Seen()
	}
	filter.Communities = slices.DeleteFunc(slices.Clone(filter.Communities), func(id models.ID) bool { return !actor.Sees(id) })
	filter.WithoutRuns = true
	return filter, nil
}

// Unused reports whether nothing has ever been booked. It is false if the database cannot be read.
func (s *Service) Unused(ctx context.Context) bool {
	ids, err := s.store.FindBookings(ctx, models.BookingFilter{}, models.Search{Take: 1})
	return err == nil && len(ids) == 0
}
