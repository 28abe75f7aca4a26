package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// WakeReplays makes the duty due that runs replays.
func (s *Store) WakeReplays(ctx context.Context, now models.Time) error {
	if err := s.with(ctx).Exec("INSERT INTO steps (duty, due) VALUES (?, ?) ON CONFLICT DO NOTHING", models.DutyReplay, now).Error; err != nil {
		return err
	}
	return s.WakeDuty(ctx, models.DutyReplay, now)
}

// AddReplay stores a replay for a worker to run.
func (s *Store) AddReplay(ctx context.Context, replay *models.Replay) error {
	if err := s.with(ctx).Create(replay).Error; err != nil {
		return err
	}
	return s.WakeReplays(ctx, replay.AskedAt)
}

// Replays gives them all, the latest first, without their trials.
func (s *Store) Replays(ctx context.Context) ([]models.Replay, error) {
	return all[models.Replay](s.with(ctx).Omit("trials", "showings").Order("id DESC"))
}

// Replay gives one, or models.ErrNotFound.
func (s *Store) Replay(ctx context.Context, id models.ID) (*models.Replay, error) {
	return one[models.Replay](s.with(ctx).Where("id = ?", id))
}

// NextReplay gives the oldest replay that is not finished.
func (s *Store) NextReplay(ctx context.Context) (*models.Replay, error) {
	return one[models.Replay](s.with(ctx).Where("NOT finished").Order("id"))
}

// NoteReplay stores how a replay is going, and reports whether it is still wanted.
func (s *Store) NoteReplay(ctx context.Context, replay *models.Replay) (bool, error) {
	result := s.with(ctx).Model(replay).Where("NOT finished").
		Select("processors", "guessed", "percent", "finished", "error", "skipped", "trials", "showings").Updates(replay)
	return result.RowsAffected > 0, result.Error
}

// DeleteReplay forgets a replay.
func (s *Store) DeleteReplay(ctx context.Context, id models.ID) error {
	return s.with(ctx).Exec("DELETE FROM replays WHERE id = ?", id).Error
}

// PastRuns gives the hosts that a site's bookings began with, for the latest of those that have run and ended, by booking.
func (s *Store) PastRuns(ctx context.Context, site models.ID, limit int) ([]models.PastRun, error) {
	return all[models.PastRun](s.with(ctx).Raw(`SELECT h.booking_id, b.owner_id, b.timing, b.booked_at, b.starts_at, b.ends_at, h.hosts, h.instances, h.cores,
			(SELECT COALESCE(MAX(e.ends_at - e.starts_at), 0) FROM events e WHERE e.booking_id = b.id) AS asked
		FROM bookings b JOIN holds h ON h.booking_id = b.id
		WHERE b.id IN (SELECT id FROM bookings WHERE started_at <> 0 AND ended_at <> 0
				AND id IN (SELECT booking_id FROM holds WHERE site_id = @site) ORDER BY id DESC LIMIT @limit)
			AND h.site_id = @site AND h.pool_id IS NULL AND h.starts_at <= b.starts_at AND h.ends_at > b.starts_at
		ORDER BY b.id`, map[string]any{"site": site, "limit": limit}))
}
