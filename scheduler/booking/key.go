package booking

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

const maxKeyLength = 255

// Key is a person's idempotency key, which may be empty.
type Key struct {
	owner models.ID
	models.RequestKey
}

// NewKey checks one.
func NewKey(actor models.Actor, text string, req any) (Key, error) {
	if text == "" {
		return Key{}, nil
	}
	if len(text) > maxKeyLength || !models.IsText(text) {
		return Key{}, models.InvalidField("Idempotency-Key", "use text of at most %d bytes", maxKeyLength)
	}
	encoded, err := json.Marshal(req)
	if err != nil {
		return Key{}, fmt.Errorf("encode the request: %w", err)
	}
	digest := sha256.Sum256(encoded)
	return Key{actor.ID, models.RequestKey{Text: text, Digest: hex.EncodeToString(digest[:])}}, nil
}

// Finder gives what a person has made with a key, and the digest of that request. The ID is zero if there is nothing.
type Finder func(ctx context.Context, owner models.ID, key string) (_ models.ID, digest string, _ error)

// Once is the calendar's Decide for a request that makes some kind of thing, unless the key has made one already, whose ID it then gives.
// That is so even if the request could no longer be met. A unique index keeps two processes from both making it.
func (k Key) Once(ctx context.Context, cal *calendar.Calendar, kind string, find Finder, request func(context.Context, *calendar.View) error) (earlier models.ID, _ error) {
	if k.Text == "" {
		return 0, cal.Decide(ctx, request)
	}
	var digest string
	err := cal.Decide(ctx, func(ctx context.Context, view *calendar.View) (err error) {
		if earlier, digest, err = find(ctx, k.owner, k.Text); err != nil || earlier != 0 {
			return err
		}
		refused := request(ctx, view)
		if refused == nil {
			return nil
		}
		// A retry of the same request may have just taken its room, or its key.
		if earlier, digest, _ = find(ctx, k.owner, k.Text); earlier != 0 {
			return nil
		}
		return refused
	})
	if earlier != 0 && digest != k.Digest {
		return 0, models.InvalidField("Idempotency-Key", "this key made %s %s from a different request; use a new key", kind, earlier)
	}
	return earlier, err
}

// keyFor keeps the key of a booking for someone else with that member's bookings, and apart from their own keys.
func (s *Service) keyFor(ctx context.Context, actor models.Actor, text string, req models.Request) (Key, error) {
	key, err := NewKey(actor, text, req)
	if err != nil || text == "" || req.For == "" {
		return key, err
	}
	view, err := s.calendar.View(ctx)
	if err != nil {
		return key, err
	}
	member, err := quote.BookingFor(ctx, view, actor, req)
	key.owner, key.Text = member.ID, fmt.Sprintf("%s\n%s", actor.ID, text)
	return key, err
}
