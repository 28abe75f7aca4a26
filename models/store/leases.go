package store

import (
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// unlocked selects those of some steps that no other transaction is writing. Outside the calendar lock,
// a write to many steps must not wait for any: it could deadlock with the holder, who wakes steps in any order.
func (s *Store) unlocked(ids []models.ID) clause.Expr {
	if !s.isPostgres() || len(ids) == 1 {
		return gorm.Expr("id IN ?", ids)
	}
	// An array is made once. With IN, PostgreSQL may run the inner query again for every row.
	return gorm.Expr("id = ANY (ARRAY(SELECT id FROM steps WHERE id IN ? FOR UPDATE SKIP LOCKED))", ids)
}

// LeaseSteps takes those of some steps that are due and that their last worker has released.
// It may leave one that is being written at that moment.
func (s *Store) LeaseSteps(ctx context.Context, ids []models.ID, worker, lease string, during models.Span) ([]models.Step, error) {
	return s.leaseSteps(ctx, ids, worker, lease, during, "lease = ''")
}

// TakeOverSteps is LeaseSteps for those whose lease has run out without being released.
func (s *Store) TakeOverSteps(ctx context.Context, ids []models.ID, worker, lease string, during models.Span) ([]models.Step, error) {
	return s.leaseSteps(ctx, ids, worker, lease, during, "lease <> ''")
}

func (s *Store) leaseSteps(ctx context.Context, ids []models.ID, worker, lease string, during models.Span, condition string) ([]models.Step, error) {
	// The sum keeps the query off the index of times, which may have thousands that are due.
	return all[models.Step](s.with(ctx).Raw(`UPDATE steps SET lease = ?, leased_until = ?
		WHERE ? AND due + 0 <= ? AND leased_until <= ? AND worker IN ('', ?) AND `+condition+` RETURNING *`,
		lease, during.End, s.unlocked(ids), during.Start, during.Start, worker))
}

// HoldLeases renews the leases of some steps, and gives the lease of each that it renewed. Nobody else can take those
// until the time, nor before the transaction ends. For more than one step, the transaction must have the calendar lock.
func (s *Store) HoldLeases(ctx context.Context, steps []*models.Step, until models.Time) (map[models.ID]string, error) {
	ids, leases := leasesOf(steps)
	return scanLeases(s.with(ctx).Raw("UPDATE steps SET leased_until = ? WHERE id IN ? AND lease IN ? RETURNING id, lease", until, ids, leases))
}

// RenewLeases is HoldLeases outside the calendar lock. It leaves out a step that is being written at that moment.
func (s *Store) RenewLeases(ctx context.Context, steps []*models.Step, until models.Time) (map[models.ID]string, error) {
	ids, leases := leasesOf(steps)
	return scanLeases(s.with(ctx).Raw("UPDATE steps SET leased_until = ? WHERE ? AND lease IN ? RETURNING id, lease", until, s.unlocked(ids), leases))
}

// Leases gives the lease that each of some steps has now. A step that is gone has none.
func (s *Store) Leases(ctx context.Context, steps []*models.Step) (map[models.ID]string, error) {
	ids, _ := leasesOf(steps)
	return scanLeases(s.with(ctx).Raw("SELECT id, lease FROM steps WHERE id IN ?", ids))
}

func leasesOf(steps []*models.Step) (ids []models.ID, leases []string) {
	for _, step := range steps {
		ids, leases = append(ids, step.ID), append(leases, step.Lease)
	}
	slices.Sort(leases)
	return ids, slices.Compact(leases)
}

func scanLeases(query *gorm.DB) (map[models.ID]string, error) {
	rows, err := query.Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	leases := map[models.ID]string{}
	for rows.Next() {
		var id int64
		var lease string
		if err := rows.Scan(&id, &lease); err != nil {
			return nil, err
		}
		leases[models.ID(id)] = lease
	}
	return leases, rows.Err()
}

// ReleaseStep records a leased step's result and next time. If the step was
// woken while it ran, the time that the waking set stands.
func (s *Store) ReleaseStep(ctx context.Context, step *models.Step) error {
	return s.write(ctx, `UPDATE steps SET due = CASE WHEN serial = ? THEN ? ELSE due END, serial = serial + 1,
		failures = ?, error = ?, lease = '', leased_until = 0 WHERE id = ? AND lease = ?`,
		step.Serial, step.Due, step.Failures, step.Error, step.ID, step.Lease)
}

// BookingsWithHolds is BookingWithHolds for some hundreds at once.
func (s *Store) BookingsWithHolds(ctx context.Context, ids []models.ID) (map[models.ID]*models.Booking, error) {
	bookings, err := all[models.Booking](s.with(ctx).Where("id IN ?", ids))
	if err != nil {
		return nil, err
	}
	byID := make(map[models.ID]*models.Booking, len(bookings))
	for i := range bookings {
		b := &bookings[i]
		byID[b.ID], b.Counted = b, b.Use()
	}
	holds, err := scanHolds(s.with(ctx).Where("booking_id IN ?", ids).Order("booking_id, id"))
	if err != nil {
		return nil, err
	}
	for _, h := range holds {
		byID[h.BookingID].Holds = append(byID[h.BookingID].Holds, h)
	}
	if err := s.fillInTexts(ctx, slices.Collect(maps.Values(byID))...); err != nil {
		return nil, err
	}
	return byID, s.fillInParticipants(ctx, bookings...)
}
