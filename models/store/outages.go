package store

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// SaveOutage creates or updates an outage.
func (s *Store) SaveOutage(ctx context.Context, o *models.Outage) error {
	s.forgetSpans()
	return s.with(ctx).Save(o).Error
}

// Outage finds one by its ID.
func (s *Store) Outage(ctx context.Context, id models.ID) (*models.Outage, error) {
	return one[models.Outage](s.with(ctx).Where("id = ?", id))
}

// OutagesDuring gives those that overlap a span and are not withdrawn, in the order in which they were recorded.
func (s *Store) OutagesDuring(ctx context.Context, span models.Span) ([]models.Outage, error) {
	read := func(span models.Span) ([]models.Outage, error) {
		return all[models.Outage](s.with(ctx).Where("ends_at > ? AND starts_at < ? AND NOT withdrawn", span.Start, span.End).Order("id + 0"))
	}
	if s.locked() {
		return s.tx.outages.get(span, read)
	}
	return read(span)
}

// Outages gives those of a site, or with 0 of all: those that last, and then the latest first. It leaves a search's words to the caller.
func (s *Store) Outages(ctx context.Context, site models.ID, search models.Search) ([]models.Outage, error) {
	query := s.with(ctx)
	if site != 0 {
		query = query.Where("site_id = ?", site)
	}
	return all[models.Outage](arranged(query, search, map[string]string{"reason": "LOWER(reason)", "start": "starts_at"}, "ends_at DESC, id DESC"))
}

// BookingsUnder gives the bookings that have started, and held something of an outage while it lasted.
func (s *Store) BookingsUnder(ctx context.Context, o models.Outage, now models.Time) ([]models.ID, error) {
	query := s.with(ctx).Where("ends_at > ? AND starts_at < ?", o.Start, min(o.End, now+1)).
		Where("EXISTS (SELECT 1 FROM bookings b WHERE b.id = booking_id AND b.started_at > 0 AND b.ends_at > ? AND b.starts_at < ?)", o.Start, o.End)
	if o.PoolID != 0 {
		query = query.Where("pool_id = ?", o.PoolID)
	} else {
		query = query.Where("site_id = ?", o.SiteID)
	}
	holds, err := scanHolds(query)
	var ids []models.ID
	for _, h := range holds {
		if o.Takes(h) {
			ids = append(ids, h.BookingID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// PoolHoldsDuring gives all that held some of a pool during a span, maintenance included.
func (s *Store) PoolHoldsDuring(ctx context.Context, pool models.ID, span models.Span) ([]models.Hold, error) {
	return scanHolds(s.with(ctx).Where("ends_at > ? AND starts_at < ? AND pool_id = ?", span.Start, span.End, pool))
}

// LastingOutages gives those that have yet to be closed.
func (s *Store) LastingOutages(ctx context.Context) ([]models.Outage, error) {
	return s.OutagesDuring(ctx, models.Span{Start: models.Forever - 1, End: models.Forever})
}

// OpenAmong gives those of some bookings that have not ended.
func (s *Store) OpenAmong(ctx context.Context, bookings []models.ID) (open []models.ID, err error) {
	for batch := range slices.Chunk(bookings, 5*batchSize) {
		found, err := all[models.ID](s.with(ctx).Table("bookings").Select("id").Where("id IN ? AND ended_at = 0", batch).Order("id"))
		if err != nil {
			return nil, err
		}
		open = append(open, found...)
	}
	return open, nil
}
