package store

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// UnknownIDs gives those of some IDs that no booking has.
func (s *Store) UnknownIDs(ctx context.Context, ids []models.ID) (map[models.ID]bool, error) {
	return unknownIn(ctx, s, "bookings", "id", ids)
}

// UnknownUIDs gives those of some UIDs that no booking has, or has had.
func (s *Store) UnknownUIDs(ctx context.Context, uids []string) (map[string]bool, error) {
	return unknownIn(ctx, s, "(SELECT uid FROM bookings UNION ALL SELECT uid FROM abandoned_starts) AS known", "uid", uids)
}

func unknownIn[T models.ID | string](ctx context.Context, s *Store, table, column string, values []T) (map[T]bool, error) {
	unknown := map[T]bool{}
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(values))), batchSize) {
		var known []T
		if err := s.with(ctx).Table(table).Where(column+" IN ?", batch).Pluck(column, &known).Error; err != nil {
			return nil, err
		}
		for _, value := range batch {
			if !slices.Contains(known, value) {
				unknown[value] = true
			}
		}
	}
	return unknown, nil
}

// AskRemoval stores that an operator wants an orphan removed, and reports whether that is new.
func (s *Store) AskRemoval(ctx context.Context, site models.ID, orphan models.Stray) (bool, error) {
	result := s.with(ctx).Exec("INSERT INTO removals (site_id, host, name) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", site, orphan.Host, orphan.Name)
	return result.RowsAffected > 0, result.Error
}

// Removals gives the orphans that a site's operators want removed.
func (s *Store) Removals(ctx context.Context, site models.ID) ([]models.Stray, error) {
	return all[models.Stray](s.with(ctx).Table("removals").Where("site_id = ?", site))
}

// DeleteRemoval forgets one.
func (s *Store) DeleteRemoval(ctx context.Context, site models.ID, orphan models.Stray) error {
	return s.with(ctx).Exec("DELETE FROM removals WHERE site_id = ? AND host = ? AND name = ?", site, orphan.Host, orphan.Name).Error
}
