package store

import (
	"context"
	"time"

	"github.com/berth-portal/berth/models"
)

// AddPaceSample stores a sample, forgets all but the latest of its kind, and gives those.
func (s *Store) AddPaceSample(ctx context.Context, site models.ID, kind string, value int64, keep int) (samples []int64, err error) {
	if err := s.with(ctx).Exec("INSERT INTO pace_samples (site_id, kind, value) VALUES (?, ?, ?)", site, kind, value).Error; err != nil {
		return nil, err
	}
	const ofKind = "site_id = ? AND kind = ?"
	err = s.with(ctx).Exec("DELETE FROM pace_samples WHERE "+ofKind+" AND id NOT IN (SELECT id FROM pace_samples WHERE "+ofKind+" ORDER BY id DESC LIMIT ?)",
		site, kind, site, kind, keep).Error
	if err != nil {
		return nil, err
	}
	err = s.with(ctx).Table("pace_samples").Where(ofKind, site, kind).Pluck("value", &samples).Error
	return samples, err
}

// SetPace stores what has been learned of a site.
func (s *Store) SetPace(ctx context.Context, site models.ID, boot models.Seconds, rate models.Bytes) error {
	return s.with(ctx).Exec("UPDATE sites SET learned_boot = ?, learned_rate = ? WHERE id = ?", boot, rate, site).Error
}

// SetOverhead stores what a site has shown a transfer to take, however small.
func (s *Store) SetOverhead(ctx context.Context, site models.ID, overhead time.Duration) error {
	return s.with(ctx).Exec("UPDATE sites SET learned_overhead = ? WHERE id = ?", int64(overhead), site).Error
}
