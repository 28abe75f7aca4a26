package store

import (
	"context"
	"encoding/json"
	"reflect"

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
	holds, err := s.holdsEndingAfter(ctx, open)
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

// plainHold is true of a booking's hold on whole hosts that has nothing else to say. It must name every column that holdsEndingAfter leaves out.
const plainHold = `(booking_id IS NOT NULL AND site_id IS NOT NULL AND maintenance_id IS NULL AND pool_id IS NULL AND version_id IS NULL AND reporter_id IS NULL AND block_id IS NULL
	AND pins IS NULL AND yield IS NULL AND inputs IS NULL AND NOT (pinned OR outside OR vacated)
	AND amount = 0 AND instances = 0 AND cores = 0 AND memory = 0 AND gpus = 0 AND bandwidth = 0 AND staging_starts_at = 0 AND staging_ends_at = 0)`

// holdsEndingAfter may give millions. Reading costs by the column, so it reads only seven of those that are plain.
func (s *Store) holdsEndingAfter(ctx context.Context, t models.Time) ([]models.Hold, error) {
	var count, first int64
	if err := s.with(ctx).Raw("SELECT COUNT(*), COALESCE(MIN(id), 0) FROM holds WHERE ends_at > ?", t).Row().Scan(&count, &first); err != nil || count == 0 {
		return nil, err
	}
	// The sum has rows read in the order that they are stored in. In the index's, SQLite would fetch a page for each.
	const open = "id >= ? AND ends_at + 0 > ?"
	rows, err := s.with(ctx).Raw("SELECT id, booking_id, starts_at, ends_at, site_id, part, hosts FROM holds WHERE "+open+" AND "+plainHold, first, t).Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	holds := make([]models.Hold, 0, count)
	var h models.Hold
	var part int64
	columns := []any{(*int64)(&h.ID), (*int64)(&h.BookingID), (*int64)(&h.Start), (*int64)(&h.End), (*int64)(&h.SiteID), &part, &h.Hosts}
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return nil, err
		}
		h.Part = int(part)
		holds = append(holds, h)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	others, err := scanHolds(s.with(ctx).Where(open+" AND NOT "+plainHold, first, t))
	return append(holds, others...), err
}

// scanHolds reads rows by hand, since a process loads every open hold as it starts.
func scanHolds(query *gorm.DB) ([]models.Hold, error) {
	rows, err := query.Table("holds").Select(`id, COALESCE(booking_id, 0), COALESCE(maintenance_id, 0), starts_at, ends_at,
		COALESCE(site_id, 0), COALESCE(pool_id, 0), amount, part, hosts, instances, cores, memory, gpus, bandwidth, pinned,
		outside, pins, yield, vacated, COALESCE(version_id, 0), staging_starts_at, staging_ends_at, COALESCE(reporter_id, 0), inputs, COALESCE(block_id, 0)`).Rows()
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
			(*int64)(&h.ReporterID), &inputs, (*int64)(&h.BlockID))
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
	if s.tx == nil {
		return s.Transaction(ctx, func(tx *Store) error { return tx.EditHolds(ctx, edit) })
	}
	stays := map[models.ID]bool{}
	for i := range edit.Put {
		stays[edit.Put[i].ID] = true
	}
	// For a list of IDs, PostgreSQL would keep a plan from when the table was small, and read all of it each time.
	for i := range edit.Drop {
		if id := edit.Drop[i].ID; !stays[id] {
			if err := s.write(ctx, "DELETE FROM holds WHERE id = ?", id); err != nil {
				return err
			}
		}
	}
	for i := range edit.Put {
		if err := s.putHold(ctx, &edit.Put[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) putHold(ctx context.Context, h *models.Hold) error {
	if h.ID != 0 {
		return s.write(ctx, "UPDATE holds SET hosts = ?, ends_at = ?, staging_starts_at = ?, staging_ends_at = ?, pinned = ?, vacated = ? WHERE id = ?",
			h.Hosts, h.End, h.Staging.Start, h.Staging.End, h.Pinned, h.Vacated, h.ID)
	}
	last, err := s.nextNumbers(ctx)
	if err != nil {
		return err
	}
	last.hold++
	h.ID = last.hold
	if !isSimple(*h) {
		return s.holdRows.insert(ctx, s, h)
	}
	// Writing costs by the value, and a sweep has tens of thousands of these.
	return s.gather(ctx, newRow, `INSERT INTO holds (id, booking_id, starts_at, ends_at, site_id, part, hosts, instances, cores, memory,
		gpus, bandwidth, amount, staging_starts_at, staging_ends_at, pinned, outside, vacated)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0, 0, FALSE, FALSE, FALSE)`,
		h.ID, h.BookingID, int64(h.Start), int64(h.End), h.SiteID, int64(h.Part), h.Hosts, int64(h.Instances), int64(h.Cores), int64(h.Memory))
}

// isSimple reports whether a hold is for hosts, or instances with cores and memory, and has nothing else to say.
func isSimple(h models.Hold) bool {
	h.ID, h.BookingID, h.Span, h.SiteID, h.Part, h.Hosts, h.Instances, h.Cores, h.Memory = 0, 0, models.Span{}, 0, 0, nil, 0, 0, 0
	return reflect.ValueOf(&h).Elem().IsZero()
}
