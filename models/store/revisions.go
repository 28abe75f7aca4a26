package store

import (
	"context"
	"iter"
	"slices"

	"github.com/berth-portal/berth/models"
)

// BookingRevision tells whether a booking has changed, without the cost of reading it.
type BookingRevision struct {
	ID, OwnerID, CommunityID models.ID
	Start                    models.Time
	Sequence                 int
	State                    models.State
	// Places are where it holds something. They can change within one Sequence.
	Places []Place
}

// Place is the site and the pool of a hold. Either may be none.
type Place struct{ SiteID, PoolID models.ID }

// BookingRevisions gives those of the bookings that a filter selects, in order of ID.
func (s *Store) BookingRevisions(ctx context.Context, filter models.BookingFilter) ([]BookingRevision, error) {
	selected, err := paged(s.selecting(ctx, filter).Table("bookings").Select("id"), filter)
	if err != nil {
		return nil, err
	}
	rows, err := s.with(ctx).Raw(`SELECT b.id, owner_id, community_id, b.starts_at, sequence, state, COALESCE(site_id, 0), COALESCE(pool_id, 0)
		FROM bookings b LEFT JOIN holds ON booking_id = b.id WHERE b.id IN (?) ORDER BY b.id, holds.id`, selected).Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var revisions []BookingRevision
	for rows.Next() {
		var r BookingRevision
		var place Place
		err := rows.Scan((*int64)(&r.ID), (*int64)(&r.OwnerID), (*int64)(&r.CommunityID), (*int64)(&r.Start), &r.Sequence, (*string)(&r.State),
			(*int64)(&place.SiteID), (*int64)(&place.PoolID))
		if err != nil {
			return nil, err
		}
		if n := len(revisions); n == 0 || revisions[n-1].ID != r.ID {
			revisions = append(revisions, r)
		}
		if last := &revisions[len(revisions)-1]; !slices.Contains(last.Places, place) {
			last.Places = append(last.Places, place)
		}
	}
	return revisions, rows.Err()
}

// BookingsToSecure gives some bookings with their holds, and with no more than FillInSecuring needs.
func (s *Store) BookingsToSecure(ctx context.Context, ids []models.ID) ([]models.Booking, error) {
	bookings, err := all[models.Booking](s.with(ctx).Omit("run", "user_data", "sharing", "guarantees", "prices", "items").Where("id IN ?", ids))
	if err != nil {
		return nil, err
	}
	return bookings, s.FillInHolds(ctx, pointersTo(bookings))
}

// PeopleWithIDs gives some people, in order of ID.
func (s *Store) PeopleWithIDs(ctx context.Context, ids []models.ID) ([]models.Person, error) {
	return all[models.Person](s.with(ctx).Where("id IN ?", ids).Order("id"))
}

// bookingsPerRead has room for a page of a list. With the longest texts, so many take some megabytes.
const bookingsPerRead = 64

// InBatches yields the bookings with some IDs in that order, and has read give a few of them at a time.
// No query is open while one is yielded.
func InBatches(ids []models.ID, read func([]models.ID) ([]models.Booking, error)) iter.Seq2[models.Booking, error] {
	return func(yield func(models.Booking, error) bool) {
		for batch := range slices.Chunk(ids, bookingsPerRead) {
			bookings, err := read(batch)
			if err != nil {
				yield(models.Booking{}, err)
				return
			}
			places := make(map[models.ID]int, len(bookings))
			for i := range bookings {
				places[bookings[i].ID] = i
			}
			for _, id := range batch {
				if i, found := places[id]; found && !yield(bookings[i], nil) {
					return
				}
			}
		}
	}
}
