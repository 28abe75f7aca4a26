package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
)

// AgendaQuery selects the bookings to draw on a calendar.
type AgendaQuery struct {
	During models.Span
	// EndsBy is a time by which all of them are known to end. It keeps the query off the rest of the book.
	EndsBy models.Time
	// Sites and Pools, if either is set, select what holds something in one of them.
	Sites, Pools []models.ID
	// Communities must be listed even when all are meant, since the index starts with them.
	Communities []models.ID
	// Owner, if it is set, narrows the selection to what they own, co-own or attend.
	Owner models.ID
	Limit int
}

// AgendaBookings gives the first bookings to end, with only the columns that a
// calendar shows: decoding the rest would take most of a page's time.
func (s *Store) AgendaBookings(ctx context.Context, q AgendaQuery) ([]models.Booking, error) {
	query := s.onAgenda(ctx, q).Where("ends_at > ? AND ends_at <= ? AND starts_at < ?", q.During.Start, q.EndsBy, q.During.End).
		Where("state NOT IN ? AND inside_id IS NULL", []models.State{models.Cancelled, models.Failed})
	bookings, err := scanOutlines(query.Order("ends_at").Limit(q.Limit))
	if err != nil {
		return bookings, err
	}
	return bookings, s.fillInParticipants(ctx, bookings...)
}

// AgendaIsFull reports whether those that are confirmed or done, and start in the span, reach the limit by themselves. It reads only indexes.
func (s *Store) AgendaIsFull(ctx context.Context, q AgendaQuery) (bool, error) {
	last, err := all[int](s.onAgenda(ctx, q).Select("1").
		Where("state IN ('confirmed', 'done') AND starts_at >= ? AND starts_at < ?", q.During.Start, q.During.End).Offset(q.Limit - 1).Limit(1))
	return len(last) > 0, err
}

func (s *Store) onAgenda(ctx context.Context, q AgendaQuery) *gorm.DB {
	query := s.with(ctx).Table("bookings").Where("community_id IN ?", q.Communities)
	if q.Owner != 0 {
		query = query.Where(s.involving(ctx, q.Owner))
	}
	if q.Sites != nil || q.Pools != nil {
		query = query.Where("EXISTS (SELECT 1 FROM holds WHERE booking_id = bookings.id AND (site_id IN ? OR pool_id IN ?))", q.Sites, q.Pools)
	}
	return query
}

// FillInHolds gives each of some bookings its holds.
func (s *Store) FillInHolds(ctx context.Context, bookings []*models.Booking) error {
	if len(bookings) == 0 {
		return nil
	}
	byID := make(map[models.ID]*models.Booking, len(bookings))
	for _, b := range bookings {
		byID[b.ID], b.Holds = b, nil
	}
	holds, err := scanHolds(s.with(ctx).Where("booking_id IN ?", slices.Sorted(maps.Keys(byID))))
	slices.SortFunc(holds, func(a, b models.Hold) int { return cmp.Compare(a.ID, b.ID) })
	for _, h := range holds {
		byID[h.BookingID].Holds = append(byID[h.BookingID].Holds, h)
	}
	return err
}

func scanOutlines(query *gorm.DB) ([]models.Booking, error) {
	rows, err := query.Select("id, name, owner_id, community_id, state, timing, frozen, starts_at, ends_at, sharing IS NOT NULL").Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	// A booking takes kilobytes, so the list of them is made once, at its full length.
	type outline struct {
		id, owner, community, start, end int64
		name, state, timing              string
		frozen, shared                   bool
	}
	var outlines []outline
	var o outline
	for rows.Next() {
		if err := rows.Scan(&o.id, &o.name, &o.owner, &o.community, &o.state, &o.timing, &o.frozen, &o.start, &o.end, &o.shared); err != nil {
			return nil, err
		}
		outlines = append(outlines, o)
	}
	bookings := make([]models.Booking, len(outlines))
	for i, o := range outlines {
		b := &bookings[i]
		b.ID, b.OwnerID, b.CommunityID = models.ID(o.id), models.ID(o.owner), models.ID(o.community)
		b.Name, b.State, b.Timing, b.Frozen = o.name, models.State(o.state), models.Timing(o.timing), o.frozen
		b.Start, b.End = models.Time(o.start), models.Time(o.end)
		if o.shared {
			b.Sharing = new(models.Participation)
		}
	}
	return bookings, rows.Err()
}
