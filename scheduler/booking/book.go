package booking

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Book holds all that a request asks for, or nothing. Of a series it gives the first booking, with all the occurrences.
// A repeat with the same idempotency key, which may be empty, gives the same again.
func (s *Service) Book(ctx context.Context, actor models.Actor, req models.Request, idempotencyKey string) (*models.Booking, error) {
	key, err := s.keyFor(ctx, actor, idempotencyKey, req)
	if err != nil {
		return nil, err
	}
	var booked []*models.Booking
	earlier, err := key.Once(ctx, s.calendar, "booking", s.store.BookingByKey, func(ctx context.Context, view *calendar.View) error {
		plan, err := quote.Decide(ctx, view, actor, req)
		if err != nil {
			return err
		}
		if len(req.Run.Inputs) > 0 && s.CheckInputs != nil {
			if err := s.CheckInputs(ctx, actor, req); err != nil {
				return err
			}
		}
		return s.calendar.Commit(ctx, func(tx *calendar.Tx) (err error) {
			booked, err = record.Bookings(ctx, tx, view, plan, key.RequestKey)
			return err
		})
	})
	s.CountRefusal("book", err)
	if err != nil {
		return nil, err
	}
	if earlier != 0 {
		if booked, err = s.bookedWith(ctx, actor, earlier); err != nil {
			return nil, err
		}
	}
	first := booked[0]
	if req.Repeat != nil {
		for _, b := range booked {
			first.Occurrences = append(first.Occurrences, models.Occurrence{BookingID: b.ID, Span: b.Span, Cost: b.Cost})
		}
	}
	return first, nil
}

// bookedWith reads a booking, and after it the rest of its series.
func (s *Service) bookedWith(ctx context.Context, actor models.Actor, id models.ID) ([]*models.Booking, error) {
	first, err := s.Get(ctx, actor, id)
	if err != nil || first.SeriesID == 0 {
		return []*models.Booking{first}, err
	}
	series, err := s.store.Series(ctx, first.SeriesID)
	if err != nil {
		return nil, err
	}
	booked := []*models.Booking{first}
	for i := range series.Bookings {
		if b := &series.Bookings[i]; b.ID != id {
			booked = append(booked, b)
		}
	}
	return booked, nil
}
