package store

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
)

// ScheduleStep sets when a booking next needs attention, and from which worker.
func (s *Store) ScheduleStep(ctx context.Context, step models.Step) error {
	return s.gather(ctx, loneRow, `INSERT INTO steps (booking_id, due, worker) VALUES (?, ?, ?)
		ON CONFLICT (booking_id) DO UPDATE SET due = excluded.due, worker = excluded.worker, serial = steps.serial + 1`,
		step.BookingID, step.Due, step.Worker)
}

// wakeSteps makes due at a time the steps that the condition after it selects.
const wakeSteps = "UPDATE steps SET due = CASE WHEN due < ? THEN due ELSE ? END, serial = serial + 1 WHERE "

// WakeBooking makes a booking's step due.
func (s *Store) WakeBooking(ctx context.Context, booking models.ID, now models.Time) error {
	return s.write(ctx, wakeSteps+"booking_id = ?", now, now, booking)
}

// WakeDuty makes a duty due.
func (s *Store) WakeDuty(ctx context.Context, duty models.Duty, now models.Time) error {
	return s.writeOnce(ctx, fmt.Sprint(duty, now), wakeSteps+"duty = ? AND duty <> '' AND site_id IS NULL", now, now, duty)
}

// RoomFreed wakes the duties that put room to use.
func (s *Store) RoomFreed(ctx context.Context, now models.Time) error {
	if err := s.WakeDuty(ctx, models.DutyReplace, now); err != nil {
		return err
	}
	return s.WakeDuty(ctx, models.DutyQueue, now)
}

// WakeSiteDuty makes one site's duty due at a time, unless it is due sooner.
func (s *Store) WakeSiteDuty(ctx context.Context, site *models.Site, duty models.Duty, due models.Time) error {
	return s.write(ctx, `INSERT INTO steps (site_id, duty, due, worker) VALUES (?, ?, ?, ?)
		ON CONFLICT (site_id, duty) WHERE site_id IS NOT NULL DO UPDATE SET worker = excluded.worker, serial = steps.serial + 1,
		due = CASE WHEN steps.due < excluded.due THEN steps.due ELSE excluded.due END`, site.ID, duty, due, site.Settings.Local.Worker)
}

// WakeDutiesOf makes all of one site's duties due.
func (s *Store) WakeDutiesOf(ctx context.Context, site models.ID, now models.Time) error {
	return s.write(ctx, wakeSteps+"site_id = ?", now, now, site)
}

// WakeStep makes a step due, and reports whether there is one.
func (s *Store) WakeStep(ctx context.Context, id models.ID, now models.Time) (bool, error) {
	result := s.with(ctx).Exec(wakeSteps+"id = ?", now, now, id)
	return result.RowsAffected > 0, result.Error
}

// DeleteStep removes the step of a booking that is final.
func (s *Store) DeleteStep(ctx context.Context, booking models.ID) error {
	return s.write(ctx, "DELETE FROM steps WHERE booking_id = ?", booking)
}

// DueSteps gives the steps that a worker could take now, and at most share of any one person's. People
// take turns in the list, each with their longest due first. The duties count as one more person.
func (s *Store) DueSteps(ctx context.Context, worker string, now models.Time, share int) ([]models.Step, error) {
	const mostShares = 4
	// It has no join, for which PostgreSQL would choose by statistics that say few steps are due.
	return all[models.Step](s.with(ctx).Raw(`SELECT * FROM (
			SELECT *, ROW_NUMBER() OVER (PARTITION BY (SELECT owner_id FROM bookings WHERE id = steps.booking_id) ORDER BY due, id) AS turn
			FROM steps WHERE due <= ? AND leased_until <= ? AND worker IN ('', ?)
		) waiting WHERE turn <= ? ORDER BY turn, due, id LIMIT ?`, now, now, worker, share, mostShares*share))
}

// StepOf finds a booking's.
func (s *Store) StepOf(ctx context.Context, booking models.ID) (*models.Step, error) {
	return one[models.Step](s.with(ctx).Where("booking_id = ?", booking))
}

// NextBookingStep gives the booking's step that is due first.
func (s *Store) NextBookingStep(ctx context.Context) (*models.Step, error) {
	return one[models.Step](s.with(ctx).Where("booking_id IS NOT NULL").Order("due, id"))
}

// TroubledSteps gives the steps that have failed, or were due before a time, the longest due first.
func (s *Store) TroubledSteps(ctx context.Context, dueBefore models.Time, limit int) ([]models.Step, error) {
	// With OR, SQLite would look up every step through the index on due, to find those that failed.
	const troubled = "id IN (SELECT id FROM steps WHERE due < ? UNION ALL SELECT id FROM steps WHERE failures > 0)"
	return all[models.Step](s.with(ctx).Where(troubled, dueBefore).Order("due, id").Limit(limit))
}
