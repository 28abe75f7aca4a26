package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
)

// AddBooking stores a new booking, and gives it its ID.
func (s *Store) AddBooking(ctx context.Context, b *models.Booking) error {
	if s.tx == nil {
		return s.Transaction(ctx, func(tx *Store) error { return tx.AddBooking(ctx, b) })
	}
	last, err := s.nextNumbers(ctx)
	if err != nil {
		return err
	}
	last.booking++
	b.ID = last.booking
	row, err := s.rowOf(ctx, b)
	if err != nil {
		return err
	}
	return s.bookingRows.insert(ctx, s, row)
}

// SaveBooking stores a booking that has changed.
func (s *Store) SaveBooking(ctx context.Context, b *models.Booking) error {
	former := b.TextDigest
	row, err := s.rowOf(ctx, b)
	if err != nil {
		return err
	}
	if b.Wording() != b.StoredWording {
		if err := bookingWords().forget(ctx, s, b.ID); err != nil {
			return err
		}
	}
	err = s.bookingRows.update(ctx, s, row)
	if err != nil || former == "" || former == b.TextDigest {
		return err
	}
	return s.DropUnusedText(ctx, former)
}

// BookingWithHolds finds a booking with its holds alone, which is all that deciding needs.
func (s *Store) BookingWithHolds(ctx context.Context, id models.ID) (*models.Booking, error) {
	b, err := one[models.Booking](s.with(ctx).Where("id = ?", id))
	if err != nil {
		return nil, err
	}
	b.Counted, b.StoredWording = b.Use(), b.Wording()
	b.Holds, err = scanHolds(s.with(ctx).Where("booking_id = ?", id).Order("id"))
	if err != nil {
		return b, err
	}
	if err := s.fillInTexts(ctx, b); err != nil {
		return b, err
	}
	return b, s.fillInParticipants(ctx, *b)
}

// BookingByKey finds the booking that a person made with an idempotency key, if there is one, and the digest of that request.
func (s *Store) BookingByKey(ctx context.Context, owner models.ID, key string) (_ models.ID, digest string, _ error) {
	return s.madeWithKey(ctx, "bookings", owner, key)
}

func (s *Store) madeWithKey(ctx context.Context, table string, owner models.ID, key string) (id models.ID, digest string, _ error) {
	err := s.with(ctx).Raw("SELECT id, request_digest FROM "+table+" WHERE owner_id = ? AND idempotency_key = ? AND idempotency_key <> ''", owner, key).Row().Scan(&id, &digest)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, "", nil
	}
	return id, digest, err
}

// MovableBookings gives the flexible bookings that could still start earlier, oldest first.
func (s *Store) MovableBookings(ctx context.Context, now models.Time) ([]Revision, error) {
	return all[Revision](s.with(ctx).Table("bookings").Select("id, sequence").
		Where("state = 'confirmed' AND timing = 'flexible' AND NOT frozen AND starts_at > window_starts_at AND starts_at > ?", now).Order("id"))
}

// PostponableBookings gives the first few that start after a time, have some of their window left, and hold anything that is contested.
func (s *Store) PostponableBookings(ctx context.Context, after models.Time, c models.Contested, limit int) ([]models.Booking, error) {
	var ids []models.ID
	err := s.with(ctx).Table("bookings").
		Where("may_move_later AND state = 'confirmed' AND timing = 'flexible' AND starts_at > ? AND ends_at > ? AND ends_at < window_ends_at", after, c.Start.Add(-models.Day)).
		Where(`EXISTS (SELECT 1 FROM holds WHERE booking_id = bookings.id AND holds.ends_at > ? AND holds.starts_at < ?
			AND (pool_id IS NULL AND site_id IN ? OR pool_id IN ?))`, c.Start, c.End, c.Sites, c.Pools).
		Where("starts_at < ?", c.End.Add(models.Day)).Order("starts_at, id").Limit(limit).Pluck("id", &ids).Error
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return s.Bookings(ctx, models.BookingFilter{IDs: ids})
}

// Bookings gives those that a filter selects, with their holds, owners, communities and contracts.
func (s *Store) Bookings(ctx context.Context, filter models.BookingFilter) ([]models.Booking, error) {
	query, err := paged(s.selecting(ctx, filter), filter)
	if err != nil {
		return nil, err
	}
	if filter.Limit > 0 {
		// A page is chosen from an index alone. SQLite would otherwise read every row that it sorts.
		query = s.with(ctx).Where("id IN (?)", query.Table("bookings").Select("id")).Order(bookingOrders[filter.Order])
	}
	bookings, err := all[models.Booking](query)
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(bookings, 5*batchSize) {
		if err := s.fillIn(ctx, batch); err != nil {
			return nil, err
		}
	}
	return bookings, nil
}

func (s *Store) selecting(ctx context.Context, f models.BookingFilter) *gorm.DB {
	return narrowed(s.with(ctx), []condition{
		{f.IDs != nil, "id IN ?", f.IDs},
		{f.Communities != nil, "community_id IN ?", f.Communities},
		{f.OwnerID != 0, "owner_id = ?", f.OwnerID},
		{f.Involving != 0, "?", s.involving(ctx, f.Involving)},
		{f.ContractID != 0, "contract_id = ?", f.ContractID},
		{f.WorkflowID != 0, "workflow_id = ?", f.WorkflowID},
		{f.SeriesID != 0, "series_id = ?", f.SeriesID},
		{f.Inside != 0, "inside_id = ?", f.Inside},
		{f.Blocks, "?", gorm.Expr("each_member IS NOT NULL")},
		{f.NeedingCheckIn, "?", gorm.Expr("check_in IS NOT NULL")},
		{f.AwaitingOthers, awaitsOthers + " = ?", true},
		{f.WithoutRuns, "(run_of IS NULL) = ?", true},
		{f.States != nil, "state IN ?", f.States},
		{f.During.Start != 0, "ends_at > ?", f.During.Start},
		{f.During.End != 0, "starts_at < ?", f.During.End},
		{f.SiteID != 0, "EXISTS (SELECT 1 FROM holds WHERE booking_id = bookings.id AND site_id = ?)", f.SiteID},
		{f.PoolID != 0, "EXISTS (SELECT 1 FROM holds WHERE booking_id = bookings.id AND pool_id = ?)", f.PoolID},
	})
}

var bookingOrders = map[models.Order]string{models.AsBooked: "id", models.Soonest: "starts_at, id", models.Latest: "starts_at DESC, id DESC"}

const cursorFormat = "%d-%d"

// CursorAfter gives the filter's After for the page that follows a booking.
func CursorAfter(b *models.Booking) string { return fmt.Sprintf(cursorFormat, b.Start, b.ID) }

func paged(query *gorm.DB, f models.BookingFilter) (*gorm.DB, error) {
	var start, id int64
	if f.After != "" {
		if _, err := fmt.Sscanf(f.After, cursorFormat, &start, &id); err != nil {
			return nil, models.InvalidField("cursor", "use the value of next from the previous page, or leave it out")
		}
	}
	after := gorm.Expr("id > ?", id)
	switch f.Order {
	case models.Soonest:
		after = gorm.Expr("(starts_at, id) > (?, ?)", start, id)
	case models.Latest:
		after = gorm.Expr("(starts_at, id) < (?, ?)", start, id)
	}
	if f.After != "" {
		query = query.Where(after)
	}
	return query.Order(bookingOrders[f.Order]).Limit(cmp.Or(f.Limit, -1)), nil
}

func (s *Store) fillIn(ctx context.Context, bookings []models.Booking) error {
	each := pointersTo(bookings)
	for _, b := range each {
		b.Counted, b.StoredWording = b.Use(), b.Wording()
	}
	err := s.FillInHolds(ctx, each)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(bookings, func(b models.Booking) bool { return b.OfferedToID != 0 }) {
		err = attach(s.with(ctx), bookings, func(p *models.Person) models.ID { return p.ID },
			func(b *models.Booking) (models.ID, *models.Person) { return b.OfferedToID, &b.OfferedTo })
	}
	if err != nil {
		return err
	}
	if err := s.fillInTexts(ctx, each...); err != nil {
		return err
	}
	if err := s.fillInParticipants(ctx, bookings...); err != nil {
		return err
	}
	if err := attach(s.with(ctx), bookings, func(p *models.Person) models.ID { return p.ID },
		func(b *models.Booking) (models.ID, *models.Person) { return b.OwnerID, &b.Owner }); err != nil {
		return err
	}
	if err := attach(s.with(ctx), bookings, func(c *models.Community) models.ID { return c.ID },
		func(b *models.Booking) (models.ID, *models.Community) { return b.CommunityID, &b.Community }); err != nil {
		return err
	}
	return attach(s.with(ctx), bookings, func(c *models.Contract) models.ID { return c.ID },
		func(b *models.Booking) (models.ID, *models.Contract) { return b.ContractID, &b.Contract })
}

func pointersTo(bookings []models.Booking) []*models.Booking {
	each := make([]*models.Booking, len(bookings))
	for i := range bookings {
		each[i] = &bookings[i]
	}
	return each
}

// attach fills in the row of type T that each booking refers to, with one query.
func attach[T any](db *gorm.DB, bookings []models.Booking, idOf func(*T) models.ID, reference func(*models.Booking) (models.ID, *T)) error {
	rows, err := all[T](db.Where("id IN ?", distinct(bookings, func(b *models.Booking) models.ID {
		id, _ := reference(b)
		return id
	})))
	byID := make(map[models.ID]T, len(rows))
	for i := range rows {
		byID[idOf(&rows[i])] = rows[i]
	}
	for i := range bookings {
		id, field := reference(&bookings[i])
		*field = byID[id]
	}
	return err
}

func distinct(bookings []models.Booking, idOf func(*models.Booking) models.ID) []models.ID {
	ids := make([]models.ID, len(bookings))
	for i := range bookings {
		ids[i] = idOf(&bookings[i])
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
