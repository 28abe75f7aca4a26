package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	"github.com/berth-portal/berth/models"
)

// longText is the size above which a booking's text is stored apart, so that a series or a sweep has it once.
// A shorter one stays in the row, and costs no query.
const longText = models.KiB

type text struct {
	Digest string
	Body   models.BookingText `gorm:"serializer:json"`
}

// KeepText stores a booking's text if it is long and new, and gives the bytes that it has added.
func (s *Store) KeepText(ctx context.Context, b *models.Booking) (added models.Bytes, err error) {
	_, added, err = s.keepText(ctx, b.Text())
	return added, err
}

func (s *Store) keepText(ctx context.Context, t models.BookingText) (digest string, added models.Bytes, err error) {
	long, err := s.encodeOnce(t)
	if err != nil {
		return "", 0, err
	}
	added, err = s.keepEncoded(ctx, long)
	return long.digest, added, err
}

// encodeOnce spares the runs of a sweep, which all have the same text, from encoding it each under the lock.
func (s *Store) encodeOnce(t models.BookingText) (encodedText, error) {
	if s.tx == nil || t.Size() <= longText {
		return encodeText(t)
	}
	if last := &s.tx.lastText; !reflect.DeepEqual(last.text, t) {
		encoded, err := encodeText(t)
		if err != nil {
			return encoded, err
		}
		t.Parameters = maps.Clone(t.Parameters)
		last.text, last.encoded = t, encoded
	}
	return s.tx.lastText.encoded, nil
}

// encodedText is a long text as it is stored. That of a short one is empty.
type encodedText struct {
	digest, body string
	size         models.Bytes
}

func encodeText(t models.BookingText) (encodedText, error) {
	if t.Size() <= longText {
		return encodedText{}, nil
	}
	body, err := json.Marshal(t)
	return encodedText{fmt.Sprintf("%x", sha256.Sum256(body)), string(body), t.Size()}, err
}

func (s *Store) keepEncoded(ctx context.Context, t encodedText) (added models.Bytes, err error) {
	if t.digest == "" {
		return 0, nil
	}
	if s.tx != nil {
		if s.tx.texts[t.digest] {
			return 0, nil
		}
		s.tx.texts[t.digest] = true
	}
	var kept bool
	if err := s.with(ctx).Raw("SELECT EXISTS (SELECT 1 FROM texts WHERE digest = ?)", t.digest).Row().Scan(&kept); err != nil || kept {
		return 0, err
	}
	return t.size, s.write(ctx, "INSERT INTO texts (digest, body) VALUES (?, ?)", t.digest, t.body)
}

// rowOf gives a booking as its row has it, and stores its text if that is kept apart.
func (s *Store) rowOf(ctx context.Context, b *models.Booking) (_ *models.Booking, err error) {
	if b.TextDigest, _, err = s.keepText(ctx, b.Text()); err != nil || b.TextDigest == "" {
		return b, err
	}
	row := *b
	row.SetText(models.BookingText{})
	return &row, nil
}

// DropUnusedText deletes a long text, unless a booking has it.
func (s *Store) DropUnusedText(ctx context.Context, digest string) error {
	if s.tx != nil {
		delete(s.tx.texts, digest)
	}
	return s.write(ctx, `DELETE FROM texts WHERE digest = ?
		AND NOT EXISTS (SELECT 1 FROM bookings WHERE text_digest = texts.digest AND text_digest <> '')`, digest)
}

// fillInTexts asks nothing of the database unless one of the bookings has a long text.
func (s *Store) fillInTexts(ctx context.Context, bookings ...*models.Booking) error {
	having := map[string][]*models.Booking{}
	var digests []string
	for _, b := range bookings {
		if b.TextDigest == "" {
			continue
		}
		if having[b.TextDigest] == nil {
			digests = append(digests, b.TextDigest)
		}
		having[b.TextDigest] = append(having[b.TextDigest], b)
	}
	if digests == nil {
		return nil
	}
	texts, err := all[text](s.with(ctx).Where("digest IN ?", digests))
	for _, t := range texts {
		for _, b := range having[t.Digest] {
			b.SetText(t.Body)
		}
	}
	return err
}

// CountStored adds to what a person has stored on a day, and gives the day's sum.
func (s *Store) CountStored(ctx context.Context, person models.ID, day models.Time, more models.Bytes) (sum models.Bytes, err error) {
	err = s.with(ctx).Raw(`UPDATE people SET stored = @more + CASE WHEN stored_on = @day THEN stored ELSE 0 END, stored_on = @day
		WHERE id = @person RETURNING stored`, map[string]any{"person": person, "day": day, "more": more}).Row().Scan(&sum)
	return sum, err
}
