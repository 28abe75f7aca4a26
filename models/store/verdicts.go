package store

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// SaveDelivery stores what was recorded of a booking as it ran, and nothing else of it.
func (s *Store) SaveDelivery(ctx context.Context, b *models.Booking) error {
	return s.with(ctx).Select("delivery").Updates(b).Error
}

// SaveVerdict stores a verdict in place of the last, if there was one, and keeps its month's attainment true.
func (s *Store) SaveVerdict(ctx context.Context, v, last *models.Verdict) error {
	write, change := s.verdictRows.insert, models.Attainment{Judged: 1, Owed: v.Owed, Lost: v.Lost}
	if last != nil {
		write, change = s.verdictRows.update, models.Attainment{Owed: v.Owed - last.Owed, Lost: v.Lost - last.Lost}
		if last.Breached {
			change.Breached--
		}
	}
	if v.Breached {
		change.Breached++
	}
	if err := write(ctx, s, v); err != nil {
		return err
	}
	return s.write(ctx, `INSERT INTO attainments VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (contract_id, month) DO UPDATE SET
		judged = attainments.judged + excluded.judged, breached = attainments.breached + excluded.breached,
		owed = attainments.owed + excluded.owed, lost = attainments.lost + excluded.lost`,
		v.ContractID, v.Month, change.Judged, change.Breached, change.Owed, change.Lost)
}

// Verdict finds a booking's.
func (s *Store) Verdict(ctx context.Context, booking models.ID) (*models.Verdict, error) {
	return one[models.Verdict](s.with(ctx).Where("booking_id = ?", booking))
}

// Verdicts gives those that some bookings have, in the order of booking.
func (s *Store) Verdicts(ctx context.Context, bookings []models.ID) ([]models.Verdict, error) {
	return all[models.Verdict](s.with(ctx).Where("booking_id IN ?", bookings).Order("booking_id"))
}

// Attainments gives a contract's, the earliest month first.
func (s *Store) Attainments(ctx context.Context, contract models.ID) ([]models.Attainment, error) {
	return all[models.Attainment](s.with(ctx).Where("contract_id = ?", contract).Order("month"))
}

// Breaches gives a contract's, the latest first, from after a booking if one is given.
func (s *Store) Breaches(ctx context.Context, contract, after models.ID, limit int) ([]models.Judged, error) {
	query := s.with(ctx).Where("contract_id = ? AND breached", contract)
	if after != 0 {
		query = query.Where("(month, booking_id) < (SELECT month, booking_id FROM verdicts WHERE booking_id = ?)", after)
	}
	verdicts, err := all[models.Verdict](query.Order("month DESC, booking_id DESC").Limit(limit))
	if err != nil {
		return nil, err
	}
	return s.withBookings(ctx, verdicts)
}

// Judged gives those of some bookings that have a verdict, in the order in which they were made.
func (s *Store) Judged(ctx context.Context, bookings []models.ID) ([]models.Judged, error) {
	verdicts, err := s.Verdicts(ctx, bookings)
	if err != nil {
		return nil, err
	}
	return s.withBookings(ctx, verdicts)
}

func (s *Store) withBookings(ctx context.Context, verdicts []models.Verdict) ([]models.Judged, error) {
	if len(verdicts) == 0 {
		return nil, nil
	}
	judged, ids := make([]models.Judged, len(verdicts)), make([]models.ID, len(verdicts))
	for i, v := range verdicts {
		judged[i].Verdict, ids[i] = v, v.BookingID
	}
	bookings, err := s.Bookings(ctx, models.BookingFilter{IDs: ids})
	for _, b := range bookings {
		judged[slices.Index(ids, b.ID)].Booking = b
	}
	return judged, err
}
