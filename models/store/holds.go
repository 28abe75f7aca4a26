package store

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
)

// OpenHolds gives the holds that had not ended at a time, or at the last change if this process's clock runs ahead of that.
// A booking that is late may yet be prolonged from its end, or re-seated for all of its span, so it gives those that have ended within that too.
func (s *Store) OpenHolds(ctx context.Context, now models.Time) ([]models.Hold, error) {
	var clock, firstEnd models.Time
	err := s.with(ctx).Raw(`SELECT clock, COALESCE((SELECT MIN(ends_at) FROM bookings WHERE state IN ('starting', 'active', 'ending')), clock) FROM calendar`).
		Row().Scan((*int64)(&clock), (*int64)(&firstEnd))
	if err != nil {
		return nil, err
	}
	open := min(now, clock, firstEnd)
	// Rows are then read in the order that they are stored in. In the index's, SQLite would fetch a page for each.
	holds, err := scanHolds(s.with(ctx).Where("id IN (SELECT id FROM holds WHERE ends_at > ?)", open))
	since := now
	for i := range holds {
		if h := &holds[i]; h.BookingID != 0 && h.PoolID == 0 && !h.Pinned {
			since = min(since, h.Start)
		}
	}
	if err != nil || since == now {
		return holds, err
	}
	ended, err := scanHolds(s.with(ctx).Where("ends_at > ? AND ends_at <= ?", since, open))
	return append(holds, ended...), err
}

// HoldsOfMaintenance gives what maintenance holds.
func (s *Store) HoldsOfMaintenance(ctx context.Context, id models.ID) ([]models.Hold, error) {
	return scanHolds(s.with(ctx).Where("maintenance_id = ?", id))
}

// LingeringHolds gives the holds that end by a time, of bookings that are still underway.
func (s *Store) LingeringHolds(ctx context.Context, by models.Time) ([]models.Hold, error) {
	// The sum keeps the query off the index of ends, which has all of the past before that time.
	return scanHolds(s.with(ctx).Where(`booking_id IN (SELECT id FROM bookings WHERE state IN ('starting', 'active', 'ending')
		AND (ends_at <= ? OR state = 'ending')) AND ends_at + 0 <= ? AND NOT vacated`, by, by))
}

// scanHolds reads rows by hand, since a process loads every open hold as it starts.
func scanHolds(query *gorm.DB) ([]models.Hold, error) {
	rows, err := query.Table("holds").Select(`id, COALESCE(booking_id, 0), COALESCE(maintenance_id, 0), starts_at, ends_at,
		COALESCE(site_id, 0), COALESCE(pool_id, 0), amount, part, hosts, instances, cores, memory, gpus, bandwidth, pinned,
		outside, pins, yield, vacated, COALESCE(version_id, 0), staging_starts_at, staging_ends_at, COALESCE(reporter_id, 0), inputs`).Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var holds []models.Hold
	var pins, yield, inputs []byte
	for rows.Next() {
		holds = append(holds, models.Hold{})
		h := &holds[len(holds)-1]
		err := rows.Scan((*int64)(&h.ID), (*int64)(&h.BookingID), (*int64)(&h.MaintenanceID), (*int64)(&h.Start), (*int64)(&h.End),
			(*int64)(&h.SiteID), (*int64)(&h.PoolID), &h.Amount, &h.Part, &h.Hosts, &h.Instances, &h.Cores, (*int64)(&h.Memory), &h.GPUs,
			(*int)(&h.Bandwidth), &h.Pinned, &h.Outside, &pins, &yield, &h.Vacated, (*int64)(&h.VersionID), (*int64)(&h.Staging.Start), (*int64)(&h.Staging.End),
			(*int64)(&h.ReporterID), &inputs)
		if err == nil && pins != nil {
			err = json.Unmarshal(pins, &h.Pins)
		}
		if err == nil && yield != nil {
			err = json.Unmarshal(yield, &h.Yield)
		}
		if err == nil && inputs != nil {
			err = json.Unmarshal(inputs, &h.Inputs)
		}
		if err != nil {
			return nil, err
		}
	}
	return holds, rows.Err()
}

// EditHolds stores an edit, and gives an ID to each hold that is put without
// one. Of a hold that has one, only the hosts, the end, the staging and the flags can change.
func (s *Store) EditHolds(ctx context.Context, edit models.Edit) error {
	var added, changed []*models.Hold
	stays := map[models.ID]bool{}
	for i := range edit.Put {
		if h := &edit.Put[i]; h.ID == 0 {
			added = append(added, h)
		} else {
			changed, stays[h.ID] = append(changed, h), true
		}
	}
	var gone []models.ID
	for _, h := range edit.Drop {
		if !stays[h.ID] {
			gone = append(gone, h.ID)
		}
	}
	for ids := range slices.Chunk(gone, batchSize) {
		if err := s.with(ctx).Exec("DELETE FROM holds WHERE id IN ?", ids).Error; err != nil {
			return err
		}
	}
	for holds := range slices.Chunk(changed, batchSize) {
		if err := s.changeHolds(ctx, holds); err != nil {
			return err
		}
	}
	if len(added) == 0 {
		return nil
	}
	return s.with(ctx).Create(added).Error
}

// changeHolds is one statement, since re-seating changes hundreds under the lock.
func (s *Store) changeHolds(ctx context.Context, holds []*models.Hold) error {
	var values []any
	for _, h := range holds {
		values = append(values, h.ID, h.Hosts, h.End, h.Staging.Start, h.Staging.End, h.Pinned, h.Vacated)
	}
	const number, flag = ", CAST(? AS BIGINT)", ", CAST(? AS BOOLEAN)"
	rows := strings.Repeat(", (CAST(? AS BIGINT), ?"+number+number+number+flag+flag+")", len(holds))[1:]
	return s.with(ctx).Exec(`WITH changed (id, hosts, ends_at, staging_starts_at, staging_ends_at, pinned, vacated) AS (VALUES`+rows+`)
		UPDATE holds SET hosts = changed.hosts, ends_at = changed.ends_at, pinned = changed.pinned, vacated = changed.vacated,
			staging_starts_at = changed.staging_starts_at, staging_ends_at = changed.staging_ends_at
		FROM changed WHERE holds.id = changed.id`, values...).Error
}
