package store

import (
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

type participant struct {
	BookingID, PersonID models.ID
	Address             string
}

// SaveParticipants replaces a booking's co-owners and attendees with those of its sharing.
func (s *Store) SaveParticipants(ctx context.Context, b *models.Booking) error {
	var rows []participant
	for _, p := range b.Shared().CoOwners {
		rows = append(rows, participant{BookingID: b.ID, PersonID: p.ID})
	}
	for _, address := range b.Shared().Attendees {
		rows = append(rows, participant{BookingID: b.ID, Address: address})
	}
	if err := s.with(ctx).Exec("DELETE FROM participants WHERE booking_id = ?", b.ID).Error; err != nil || rows == nil {
		return err
	}
	return s.with(ctx).Create(&rows).Error
}

// SaveOwner stores a booking's new owner, which SaveBooking does not. The idempotency key was the last one's,
// and so was the choice of who may connect.
func (s *Store) SaveOwner(ctx context.Context, b *models.Booking) error {
	if err := s.with(ctx).Exec("DELETE FROM companions WHERE booking_id = ?", b.ID).Error; err != nil {
		return err
	}
	return s.with(ctx).Exec("UPDATE bookings SET owner_id = ?, idempotency_key = '' WHERE id = ?", b.OwnerID, b.ID).Error
}

// fillInParticipants asks nothing of the database unless one of the bookings is shared.
func (s *Store) fillInParticipants(ctx context.Context, bookings ...models.Booking) error {
	var ids []models.ID
	sharings := map[models.ID]*models.Participation{}
	for i := range bookings {
		if b := &bookings[i]; b.Sharing != nil {
			ids, sharings[b.ID] = append(ids, b.ID), b.Sharing
		}
	}
	if ids == nil {
		return nil
	}
	rows, err := all[struct {
		BookingID models.ID
		Address   string
		models.Person
	}](s.with(ctx).Raw(`SELECT DISTINCT booking_id, address, people.* FROM participants LEFT JOIN people ON people.id = person_id
		WHERE booking_id IN ? ORDER BY people.id`, ids))
	for _, row := range rows {
		if sharing := sharings[row.BookingID]; row.Address == "" {
			sharing.CoOwners = append(sharing.CoOwners, row.Person)
		} else {
			sharing.Attendees = append(sharing.Attendees, row.Address)
		}
	}
	for _, sharing := range sharings {
		slices.Sort(sharing.Attendees)
	}
	return err
}

// sharedWith selects the IDs of the bookings that a person co-owns or attends.
const sharedWith = `SELECT booking_id FROM participants WHERE person_id = ?
	UNION ALL SELECT booking_id FROM participants WHERE address = (SELECT email FROM people WHERE id = ? AND email <> '')`

// involving is the condition on bookings that a person owns, co-owns or attends. Most people
// share none, and get one that the owner's indexes answer in order. In doubt it is the one that is always right.
func (s *Store) involving(ctx context.Context, person models.ID) clause.Expr {
	var shares bool
	if person == 0 || s.with(ctx).Raw("SELECT EXISTS ("+sharedWith+")", person, person).Row().Scan(&shares) == nil && !shares {
		return gorm.Expr("owner_id = ?", person)
	}
	return gorm.Expr("(owner_id = ? OR id IN ("+sharedWith+"))", person, person, person)
}
