package store

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
)

// The writes here set only their own columns, since setting one that is indexed costs as much as changing it.
// Each makes a booking's next revision.

// SharingRow is a booking's sharing as it is stored. Encoding it takes long, and is done before the lock is taken.
type SharingRow struct {
	List *ParticipantList

	text                   models.BookingText
	long                   encodedText
	sharing, run, userData string
}

// SharingRowOf encodes a booking's text, beside a list. The row before, if there is one, lends its long text where that is the same.
func SharingRowOf(b *models.Booking, list *ParticipantList, before *SharingRow) (_ *SharingRow, err error) {
	row, short := &SharingRow{List: list, text: b.Text()}, *b
	if before != nil && reflect.DeepEqual(before.text, row.text) {
		row.text, row.long = before.text, before.long
	} else if row.long, err = encodeText(row.text); err != nil {
		return nil, err
	}
	if row.long.digest != "" {
		short.SetText(models.BookingText{})
	}
	sharing, err := json.Marshal(short.Sharing)
	if err != nil {
		return nil, err
	}
	run, err := json.Marshal(short.Run)
	row.sharing, row.run, row.userData = string(sharing), string(run), short.UserData
	return row, err
}

// SaveSharing gives a booking a row whose list has been kept. It gives the bytes of long text that it has added.
func (s *Store) SaveSharing(ctx context.Context, booking models.ID, row *SharingRow, now models.Time) (added models.Bytes, err error) {
	if added, err = s.keepEncoded(ctx, row.long); err != nil {
		return 0, err
	}
	return added, s.write(ctx, `UPDATE bookings SET sequence = sequence + 1, changed_at = ?,
		sharing = ?, run = ?, user_data = ?, text_digest = ?, participant_list = ? WHERE id = ?`,
		now, row.sharing, row.run, row.userData, row.long.digest, row.List.Name, booking)
}

// SaveOwner gives a booking another owner, and a list that has been kept. The idempotency key was the last owner's,
// and so was the choice of who may connect.
func (s *Store) SaveOwner(ctx context.Context, booking, owner models.ID, list *ParticipantList, now models.Time) error {
	if err := s.write(ctx, "DELETE FROM companions WHERE booking_id = ?", booking); err != nil {
		return err
	}
	return s.write(ctx, `UPDATE bookings SET sequence = sequence + 1, changed_at = ?,
		owner_id = ?, offered_to_id = NULL, idempotency_key = '', participant_list = ? WHERE id = ?`, now, owner, list.Name, booking)
}

// SaveOffer stores who is asked to take a booking over, which may be nobody.
func (s *Store) SaveOffer(ctx context.Context, booking, to models.ID, now models.Time) error {
	return s.write(ctx, "UPDATE bookings SET sequence = sequence + 1, changed_at = ?, offered_to_id = ? WHERE id = ?", now, to, booking)
}

// SetCompanions lets some people connect to each of some bookings, and some others no longer.
func (s *Store) SetCompanions(ctx context.Context, bookings, added, removed []models.ID) error {
	if len(removed) > 0 {
		if err := s.with(ctx).Exec("DELETE FROM companions WHERE booking_id IN ? AND person_id + 0 IN ?", bookings, removed).Error; err != nil {
			return err
		}
	}
	if len(added) == 0 {
		return nil
	}
	return s.with(ctx).Exec(`INSERT INTO companions (booking_id, person_id) SELECT bookings.id, people.id FROM bookings CROSS JOIN people
		WHERE bookings.id IN ? AND people.id IN ? ON CONFLICT DO NOTHING`, bookings, added).Error
}

// CheckUnchanged gives models.ErrStale unless each of some bookings still has the revision and the owner that it was read with.
func (s *Store) CheckUnchanged(ctx context.Context, bookings []models.Booking) error {
	type revision struct {
		ID, OwnerID models.ID
		Sequence    int
	}
	for batch := range slices.Chunk(bookings, models.MaxOccurrences) {
		read := make(map[revision]bool, len(batch))
		for i := range batch {
			read[revision{batch[i].ID, batch[i].OwnerID, batch[i].Sequence}] = true
		}
		stored, err := all[revision](s.with(ctx).Raw("SELECT id, owner_id, sequence FROM bookings WHERE id IN ?",
			distinct(batch, func(b *models.Booking) models.ID { return b.ID })))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(stored, func(r revision) bool { return !read[r] }) {
			return models.ErrStale
		}
	}
	return nil
}
