package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// PastUses lists the holds with an image, of the bookings that started at a site during a span, booking by booking and in order of time.
func (s *Store) PastUses(ctx context.Context, site models.ID, during models.Span) ([]models.PastUse, error) {
	return all[models.PastUse](s.with(ctx).Raw(`SELECT booking_id, contract_id, version_id, bookings.starts_at, bookings.ends_at, hosts
		FROM holds JOIN bookings ON bookings.id = booking_id
		WHERE holds.ends_at > @start AND bookings.starts_at <= @end AND site_id = @site AND version_id IS NOT NULL AND NOT vacated AND bookings.starts_at > @start
		ORDER BY bookings.starts_at, booking_id`, map[string]any{"site": site, "start": during.Start, "end": during.End}))
}

// CountGuesses adds to a site's tally.
func (s *Store) CountGuesses(ctx context.Context, site models.ID, more models.Guesses) error {
	if more == (models.Guesses{}) {
		return nil
	}
	return s.with(ctx).Exec(`INSERT INTO guesses VALUES (?, ?, ?, ?, ?) ON CONFLICT (site_id) DO UPDATE SET
		sent = guesses.sent + excluded.sent, hits = guesses.hits + excluded.hits, moved = guesses.moved + excluded.moved, used = guesses.used + excluded.used`,
		site, more.Sent, more.Hits, more.Moved, more.Used).Error
}

// Guesses gives a site's tally, without what is still open.
func (s *Store) Guesses(ctx context.Context, site models.ID) (tally models.Guesses, err error) {
	err = s.with(ctx).Raw("SELECT sent, hits, moved, used FROM guesses WHERE site_id = ?", site).Scan(&tally).Error
	return tally, err
}
