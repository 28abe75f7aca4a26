package store

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
)

// DeleteTraces deletes what was noted of bookings as they ran, once they have been final since before a time.
// No statement, verdict or audit reads any of it.
func (s *Store) DeleteTraces(ctx context.Context, before models.Time) (err error) {
	for _, table := range []string{"processes", "machines", "claims", "shortfall_warnings"} {
		err = errors.Join(err, s.with(ctx).Exec("DELETE FROM "+table+
			" WHERE (SELECT ended_at FROM bookings WHERE bookings.id = booking_id) BETWEEN 1 AND ?", before-1).Error)
	}
	return err
}

// DeleteWaitsClosed deletes the entries of the waiting list that closed before a time.
func (s *Store) DeleteWaitsClosed(ctx context.Context, before models.Time) error {
	return s.with(ctx).Exec("DELETE FROM waits WHERE outcome <> '' AND closed_at < ?", before).Error
}
