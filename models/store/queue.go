package store

import (
	"cmp"
	"context"

	"github.com/berth-portal/berth/models"
)

// Revision names a booking as it is at one time.
type Revision struct {
	ID       models.ID
	Sequence int
}

// Queued lists the bookings that wait for nothing but room, in the order in which they were made.
func (s *Store) Queued(ctx context.Context) ([]Revision, error) {
	rows, err := s.with(ctx).Raw("SELECT id, sequence FROM bookings WHERE state = 'queued' AND NOT " + awaitsOthers + " ORDER BY id").Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var queued []Revision
	for rows.Next() {
		var r Revision
		if err := rows.Scan((*int64)(&r.ID), &r.Sequence); err != nil {
			return nil, err
		}
		queued = append(queued, r)
	}
	return queued, rows.Err()
}

// CutShort lists the active work that is going to be preempted, the oldest first.
func (s *Store) CutShort(ctx context.Context) (ids []models.ID, err error) {
	err = s.with(ctx).Table("bookings").Where("wanted_until > 0 AND state = 'active'").Order("id").Pluck("id", &ids).Error
	return ids, err
}

// Run is some queued work that has ended.
type Run struct {
	OwnerID      models.ID
	Cores        int
	Waited, Took models.Seconds
	Queue        models.Queueing `gorm:"serializer:json"`
}

// LatestRuns gives those of the queued bookings that ended last, without having been preempted, the latest first.
func (s *Store) LatestRuns(ctx context.Context, limit int) ([]Run, error) {
	return all[Run](s.with(ctx).Raw(`SELECT owner_id, cores, queue, starts_at - booked_at AS waited, ends_at - starts_at AS took FROM bookings
		WHERE timing = 'queued' AND started_at > 0 AND ended_at > 0 AND state NOT IN ('preempted', 'cancelled') ORDER BY ended_at DESC, id DESC LIMIT ?`, limit))
}

// CoreSeconds sums, by community, what the bookings that started during a span have had of it.
func (s *Store) CoreSeconds(ctx context.Context, during models.Span) (map[models.ID]float64, error) {
	type sum struct {
		CommunityID models.ID
		Total       float64
	}
	sums, err := all[sum](s.with(ctx).Raw(`SELECT community_id,
		CAST(SUM(cores * (CASE WHEN ends_at < @end THEN ends_at ELSE @end END - starts_at)) AS DOUBLE PRECISION) AS total FROM bookings
		WHERE state IN ('active', 'ending', 'done', 'cancelled', 'preempted', 'failed') AND starts_at >= @start AND starts_at < @end AND started_at > 0
		GROUP BY community_id`, map[string]any{"start": during.Start, "end": during.End}))
	used := map[models.ID]float64{}
	for _, s := range sums {
		used[s.CommunityID] = s.Total
	}
	return used, err
}

// LastEnd finds the log's last line, after a known one, that says that a booking has given up what it held.
func (s *Store) LastEnd(ctx context.Context, after models.ID) (last models.ID, err error) {
	err = s.with(ctx).Raw("SELECT COALESCE(MAX(id), ?) FROM events WHERE id > ? AND state IN ('ending', 'cancelled', 'failed')",
		int64(after), int64(after)).Row().Scan((*int64)(&last))
	return last, err
}

// Forecasts gives those of the last pass.
func (s *Store) Forecasts(ctx context.Context) (*models.Forecasts, error) {
	return one[models.Forecasts](s.with(ctx).Table("forecasts"))
}

// SaveForecasts replaces them.
func (s *Store) SaveForecasts(ctx context.Context, forecasts *models.Forecasts) error {
	return s.with(ctx).Table("forecasts").Where("id = 1").Select("*").Updates(forecasts).Error
}

// HandOverRun gives what was seen of one booking's processes and machines to another.
func (s *Store) HandOverRun(ctx context.Context, from, to models.ID) error {
	for _, table := range []string{"processes", "machines"} {
		if err := s.with(ctx).Exec("UPDATE "+table+" SET booking_id = ? WHERE booking_id = ?", to, from).Error; err != nil {
			return err
		}
	}
	return nil
}

// ForgetRun deletes the processes and machines of a start that came to nothing, which the next would take for its own.
// It keeps its UID, by which a survey knows what it has left at a site.
func (s *Store) ForgetRun(ctx context.Context, booking models.ID) error {
	return cmp.Or(
		s.with(ctx).Exec("INSERT INTO abandoned_starts (uid) SELECT uid FROM bookings WHERE id = ?", booking).Error,
		s.with(ctx).Exec("DELETE FROM processes WHERE booking_id = ?", booking).Error,
		s.with(ctx).Exec("DELETE FROM machines WHERE booking_id = ?", booking).Error)
}

// RunsOf lists the records of a booking's earlier runs.
func (s *Store) RunsOf(ctx context.Context, booking models.ID) ([]models.ID, error) {
	return all[models.ID](s.with(ctx).Raw("SELECT id FROM bookings WHERE run_of = ? ORDER BY id", booking))
}
