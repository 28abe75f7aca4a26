package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// ParticipantList is some co-owners and attendees. It is stored once, and never changed but by merging two people.
type ParticipantList struct {
	// Name comes from who is on it, and is empty if nobody is.
	Name string
	rows []participant
}

type participant struct {
	person  models.ID
	address string
}

// ListOf gives the list of a booking's people.
func ListOf(sharing models.Participation) *ParticipantList {
	list, digest := &ParticipantList{}, sha256.New()
	for _, p := range sharing.CoOwners {
		list.rows = append(list.rows, participant{person: p.ID})
	}
	for _, address := range sharing.Attendees {
		list.rows = append(list.rows, participant{address: address})
	}
	for _, row := range list.rows {
		_, _ = fmt.Fprintln(digest, int64(row.person), row.address)
	}
	if list.rows != nil {
		list.Name = fmt.Sprintf("%.16x", digest.Sum(nil))
	}
	return list
}

// Size is about what the list takes in the database, with its indexes.
func (l *ParticipantList) Size() (size models.Bytes) {
	for _, row := range l.rows {
		size += 2 * models.Bytes(len(l.Name)+len(row.address))
	}
	return size
}

// KeepLists stores those of some different lists that are not stored yet. It needs the calendar lock, as DropUnusedLists does.
func (s *Store) KeepLists(ctx context.Context, lists []*ParticipantList) error {
	for batch := range slices.Chunk(lists, 5*batchSize) {
		missing := map[string]bool{}
		for _, list := range batch {
			missing[list.Name] = true
		}
		kept, err := all[string](s.with(ctx).Raw("SELECT DISTINCT list FROM participants WHERE list IN ?", slices.Collect(maps.Keys(missing))))
		if err != nil {
			return err
		}
		for _, name := range kept {
			missing[name] = false
		}
		for _, list := range batch {
			if !missing[list.Name] {
				continue
			}
			for _, row := range list.rows {
				if err := s.gather(ctx, newRow, "INSERT INTO participants (list, person_id, address) VALUES (?, ?, ?)", list.Name, row.person, row.address); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// DropUnusedLists deletes those of some lists that no booking has.
func (s *Store) DropUnusedLists(ctx context.Context, names []string) error {
	for _, name := range names {
		err := s.write(ctx, `DELETE FROM participants WHERE list = ?
			AND NOT EXISTS (SELECT 1 FROM bookings WHERE participant_list = ? AND participant_list <> '')`, name, name)
		if err != nil {
			return err
		}
	}
	return nil
}

// fillInParticipants asks nothing of the database unless one of the bookings is shared.
// Bookings with the same list are given the same slices, which must not be changed.
func (s *Store) fillInParticipants(ctx context.Context, bookings ...models.Booking) error {
	sharings := map[models.ID]*models.Participation{}
	for i := range bookings {
		if b := &bookings[i]; b.Sharing != nil {
			sharings[b.ID] = b.Sharing
		}
	}
	if len(sharings) == 0 {
		return nil
	}
	// One statement reads both, since a list is deleted as soon as its last booking has another.
	rows, err := all[struct {
		BookingID     models.ID
		List, Address string
		models.Person
	}](s.with(ctx).Raw(`WITH shared AS (SELECT id, participant_list FROM bookings WHERE id IN ? AND participant_list <> '')
		SELECT DISTINCT booking_id, list, address, people.* FROM (
			SELECT id AS booking_id, participant_list AS list, CAST(NULL AS BIGINT) AS person_id, '' AS address FROM shared
			UNION ALL SELECT NULL, list, person_id, address FROM participants WHERE list IN (SELECT participant_list FROM shared)
		) AS found LEFT JOIN people ON people.id = person_id ORDER BY people.id`, slices.Collect(maps.Keys(sharings))))
	coOwners, attendees := map[string][]models.Person{}, map[string][]string{}
	for _, row := range rows {
		switch {
		case row.BookingID != 0:
			sharings[row.BookingID].List = row.List
		case row.Address != "":
			attendees[row.List] = append(attendees[row.List], row.Address)
		default:
			coOwners[row.List] = append(coOwners[row.List], row.Person)
		}
	}
	for _, addresses := range attendees {
		slices.Sort(addresses)
	}
	for _, sharing := range sharings {
		sharing.CoOwners, sharing.Attendees = slices.Clip(coOwners[sharing.List]), slices.Clip(attendees[sharing.List])
	}
	return err
}

// listsWith selects the lists that have a person as a co-owner or an attendee.
const listsWith = `SELECT list FROM participants WHERE person_id = ?
	UNION ALL SELECT list FROM participants WHERE address = (SELECT email FROM people WHERE id = ? AND email <> '')`

// blocksOf selects the blocks of a person's communities.
const blocksOf = "SELECT id FROM bookings WHERE each_member IS NOT NULL AND community_id IN (SELECT community_id FROM grants WHERE person_id = ?)"

// involving is the condition on bookings that a person owns, co-owns or attends, and on their blocks. Most people have
// only their own, and get one that the owner's indexes answer in order. In doubt it is the one that is always right.
func (s *Store) involving(ctx context.Context, person models.ID) clause.Expr {
	var shares bool
	if person == 0 || s.with(ctx).Raw("SELECT EXISTS ("+listsWith+" UNION ALL SELECT '' FROM ("+blocksOf+") AS blocks)", person, person, person).Row().Scan(&shares) == nil && !shares {
		return gorm.Expr("owner_id = ?", person)
	}
	return gorm.Expr("(owner_id = ? OR id IN (SELECT id FROM bookings WHERE participant_list <> '' AND participant_list IN ("+listsWith+") UNION ALL "+blocksOf+"))",
		person, person, person, person)
}
