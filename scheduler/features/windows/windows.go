// Package windows moves flexible bookings within their windows, at their own price, as room appears.
package windows

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/waitlist"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Service moves flexible bookings.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	waitlist *waitlist.Service
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, waitlist *waitlist.Service) *Service {
	return &Service{store: st, calendar: cal, waitlist: waitlist}
}

// MoveEarlier moves flexible bookings to the earliest time in their windows that
// now has room, the oldest first. Each keeps its hardware and its price. It
// searches on a snapshot, and takes the lock only for those that can move.
func (s *Service) MoveEarlier(ctx context.Context) error {
	ids, err := s.store.MovableBookings(ctx, s.calendar.Now())
	if err != nil {
		return err
	}
	for _, id := range ids {
		if failure := s.moveEarlier(ctx, id); !errors.Is(failure, quote.ErrNoRoom) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (s *Service) moveEarlier(ctx context.Context, id models.ID) error {
	start, err := s.earlierStart(ctx, id)
	if err != nil {
		return err
	}
	return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, id)
		if err != nil {
			return err
		}
		offer, edit, err := quote.Earlier(ctx, tx.View(), b, start)
		if err != nil {
			return err
		}
		if err := record.Retime(ctx, tx, b, offer, edit); err != nil {
			return err
		}
		if err := record.Save(ctx, tx, b); err != nil {
			return err
		}
		return tx.Log(ctx, record.Event(tx, models.System(), b, "Moved earlier in its window, where room appeared", "", offer.Span).Telling(models.NoticeMoved))
	})
}

// earlierStart finds one that leaves the waiting list its room, or gives errNoRoom.
func (s *Service) earlierStart(ctx context.Context, id models.ID) (models.Time, error) {
	view, err := s.calendar.View(ctx)
	if err != nil {
		return 0, err
	}
	b, err := s.store.BookingWithHolds(ctx, id)
	if err != nil {
		return 0, err
	}
	offer, _, err := quote.Earlier(ctx, view, b, 0)
	if err != nil {
		return 0, err
	}
	waits, err := s.waitlist.FirstInLine(ctx, models.Span{Start: offer.Start - (b.Start - lifecycle.Begins(b)), End: b.End})
	if err != nil || len(waits) == 0 {
		return offer.Start, err
	}
	trial := s.waitlist.TrialAfter(ctx, view, waits)
	offer, _, err = quote.Earlier(ctx, trial, trial.Current(b), 0)
	return offer.Start, err
}
