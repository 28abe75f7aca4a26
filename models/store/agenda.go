package store

import (
	"context"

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
	query := s.with(ctx).Table("bookings").Where("community_id IN ?", q.Communities).
		Where("ends_at > ? AND ends_at <= ? AND starts_at < ?", q.During.Start, q.EndsBy, q.During.End).
		Where("state NOT IN ?", []models.State{models.Cancelled, models.Failed})
	if q.Owner != 0 {
		query = query.Where(s.involving(ctx, q.Owner))
	}
	if q.Sites != nil || q.Pools != nil {
		query = query.Where("EXISTS (SELECT 1 FROM holds WHERE booking_id = bookings.id AND (site_id IN ? OR pool_id IN ?))", q.Sites, q.Pools)
	}
	bookings, err := scanOutlines(query.Order("ends_at").Limit(q.Limit))
	if err != nil {
		return bookings, err
	}
	return bookings, s.fillInParticipants(ctx, bookings...)
}

// FillInHolds gives each of some bookings its holds.
func (s *Store) FillInHolds(ctx context.Context, bookings []models.Booking) error {
	holds, err := scanHolds(s.with(ctx).Where("booking_id IN ?", distinct(bookings, func(b *models.Booking) models.ID { return b.ID })))
	holdsOf := map[models.ID][]models.Hold{}
	for _, h := range holds {
		holdsOf[h.BookingID] = append(holdsOf[h.BookingID], h)
	}
	for i := range bookings {
		bookings[i].Holds = holdsOf[bookings[i].ID]
	}
	return err
}

func scanOutlines(query *gorm.DB) ([]models.Booking, error) {
	rows, err := query.Select("id, name, owner_id, community_id, state, timing, frozen, starts_at, ends_at, sharing IS NOT NULL").Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var bookings []models.Booking
	for rows.Next() {
		var b models.Booking
		var shared bool
		if err := rows.Scan(&b.ID, &b.Name, &b.OwnerID, &b.CommunityID, &b.State, &b.Timing, &b.Frozen, &b.Start, &b.End, &shared); err != nil {
			return nil, err
		}
		if shared {
			b.Sharing = new(models.Participation)
		}
		bookings = append(bookings, b)
	}
	return bookings, rows.Err()
}
