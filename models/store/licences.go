package store

import (
	"context"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// LicenceStates gives what was last heard from each polled pool's server, by the pool.
func (s *Store) LicenceStates(ctx context.Context) (map[models.ID]models.LicenceState, error) {
	rows, err := all[models.LicenceState](s.with(ctx))
	states := make(map[models.ID]models.LicenceState, len(rows))
	for _, state := range rows {
		states[state.PoolID] = state
	}
	return states, err
}

// LicenceState gives what was last heard from a pool's server, which may be nothing.
func (s *Store) LicenceState(ctx context.Context, pool models.ID) (models.LicenceState, error) {
	state := models.LicenceState{PoolID: pool}
	err := s.with(ctx).Find(&state).Error
	return state, err
}

// SaveLicenceState creates or updates a pool's state.
func (s *Store) SaveLicenceState(ctx context.Context, state models.LicenceState) error {
	return s.with(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&state).Error
}

// ForgetLicenceState deletes a pool's state, which makes its next poll due.
func (s *Store) ForgetLicenceState(ctx context.Context, pool models.ID) error {
	return s.with(ctx).Exec("DELETE FROM licence_states WHERE pool_id = ?", pool).Error
}

// AddLicenceSample ends the pool's last sample where this one starts or, if their counts agree, joins the two.
func (s *Store) AddLicenceSample(ctx context.Context, sample models.LicenceSample) error {
	joined := s.with(ctx).Exec("UPDATE licence_samples SET ends_at = ? WHERE pool_id = ? AND ends_at > ? AND issued = ? AND in_use = ?",
		sample.End, sample.PoolID, sample.Start, sample.Issued, sample.InUse)
	if joined.Error != nil || joined.RowsAffected > 0 {
		return joined.Error
	}
	if err := s.EndLicenceSamples(ctx, sample.PoolID, sample.Start); err != nil {
		return err
	}
	return s.with(ctx).Create(&sample).Error
}

// EndLicenceSamples leaves a pool's use unknown from a time.
func (s *Store) EndLicenceSamples(ctx context.Context, pool models.ID, at models.Time) error {
	return s.with(ctx).Exec("UPDATE licence_samples SET ends_at = ? WHERE pool_id = ? AND ends_at > ?", at, pool, at).Error
}

// LicenceSamples gives a pool's samples that end after a time.
func (s *Store) LicenceSamples(ctx context.Context, pool models.ID, after models.Time) ([]models.LicenceSample, error) {
	return all[models.LicenceSample](s.with(ctx).Where("pool_id = ? AND ends_at > ?", pool, after))
}

// DeleteLicenceSamples deletes the samples that ended before a time.
func (s *Store) DeleteLicenceSamples(ctx context.Context, before models.Time) error {
	return s.with(ctx).Exec("DELETE FROM licence_samples WHERE ends_at < ?", before).Error
}

// PoolHoldsEnded gives the holds on a pool that ended after one time, and by another.
func (s *Store) PoolHoldsEnded(ctx context.Context, pool models.ID, after, by models.Time) ([]models.Hold, error) {
	return scanHolds(s.with(ctx).Where("ends_at > ? AND ends_at <= ? AND pool_id = ?", after, by, pool))
}

// DeleteOutsideHoldsEnded deletes the holds for use outside Berth that ran out while no worker renewed them.
func (s *Store) DeleteOutsideHoldsEnded(ctx context.Context, by models.Time) error {
	// The sum keeps the query off the index of ends, which has all of the past.
	return s.with(ctx).Exec("DELETE FROM holds WHERE booking_id IS NULL AND outside AND ends_at + 0 <= ?", by).Error
}

// WarnedOfShortfall reports whether a booking has been told that a pool may be short.
func (s *Store) WarnedOfShortfall(ctx context.Context, booking, pool models.ID) (bool, error) {
	var count int64
	err := s.with(ctx).Table("shortfall_warnings").Where("booking_id = ? AND pool_id = ?", booking, pool).Count(&count).Error
	return count > 0, err
}

// AddShortfallWarning records that it has, and reports whether that is new.
func (s *Store) AddShortfallWarning(ctx context.Context, booking, pool models.ID) (bool, error) {
	result := s.with(ctx).Exec("INSERT INTO shortfall_warnings (booking_id, pool_id) VALUES (?, ?) ON CONFLICT DO NOTHING", booking, pool)
	return result.RowsAffected > 0, result.Error
}
