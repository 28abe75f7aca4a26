package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// numbers are the last IDs that bookings and holds were given. They are kept in the calendar's row.
type numbers struct {
	booking, hold models.ID
	unsent        bool
}

// nextNumbers locks the calendar's row, if need be, so that the transaction can give out IDs.
func (s *Store) nextNumbers(ctx context.Context) (*numbers, error) {
	if s.tx.numbers == nil {
		var n numbers
		err := s.with(ctx).Raw("UPDATE calendar SET version = version RETURNING last_booking, last_hold").Row().Scan(&n.booking, &n.hold)
		if err != nil {
			return nil, err
		}
		s.tx.numbers = &n
	}
	s.tx.numbers.unsent = true
	return s.tx.numbers, nil
}

// take gives the write that stores them, if they have changed.
func (n *numbers) take() []statement {
	if n == nil || !n.unsent {
		return nil
	}
	n.unsent = false
	return []statement{{"UPDATE calendar SET last_booking = ?, last_hold = ?", []any{int64(n.booking), int64(n.hold)}, inTurn}}
}

// LastBookingID is the highest that has been given out or skipped.
func (s *Store) LastBookingID(ctx context.Context) (last models.ID, err error) {
	err = s.with(ctx).Raw("SELECT last_booking FROM calendar").Row().Scan(&last)
	return last, err
}

// SkipBookingIDs sees to it that no new booking gets an ID up to the last. It must be in a transaction.
func (s *Store) SkipBookingIDs(ctx context.Context, last models.ID) error {
	given, err := s.nextNumbers(ctx)
	if err != nil {
		return err
	}
	given.booking = max(given.booking, last)
	return nil
}
