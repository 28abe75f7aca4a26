package booking

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
)

// maxAttempts bounds how often several bookings are planned again, because another took their room before the lock was had.
const maxAttempts = 3

// Retried makes something that is planned outside the lock, unless an earlier request with the same key has.
func Retried(earlier, attempt func() (models.ID, error)) (models.ID, error) {
	id, err := earlier()
	for n := 1; id == 0 && err == nil; n++ {
		if id, err = attempt(); err != nil {
			// A repeat may have been refused for the room that its twin has just taken.
			if id, _ = earlier(); id != 0 || errors.Is(err, quote.ErrNoRoom) && n < maxAttempts {
				err = nil
			}
		}
	}
	if errors.Is(err, quote.ErrNoRoom) {
		err = models.Conflict("others keep booking the room that this would have; try again")
	}
	return id, err
}

const maxKeyLength = 255

// Fingerprint lets a repeated request be told from another one with the same key.
func Fingerprint(key string, req any) (string, error) {
	if key == "" {
		return "", nil
	}
	if len(key) > maxKeyLength || !models.IsText(key) {
		return "", models.InvalidField("Idempotency-Key", "use text of at most %d bytes", maxKeyLength)
	}
	encoded, err := json.Marshal(req)
	if err != nil {
		return "", fmt.Errorf("encode the request: %w", err)
	}
	digest := sha256.Sum256(encoded)
	return hex.EncodeToString(digest[:]), nil
}

// firstWithKey finds the booking that this one repeats, if there is one.
func firstWithKey(ctx context.Context, st *store.Store, b *models.Booking) (models.ID, error) {
	if b.IdempotencyKey == "" {
		return 0, nil
	}
	first, err := st.BookingByKey(ctx, b.OwnerID, b.IdempotencyKey)
	switch {
	case errors.Is(err, models.ErrNotFound):
		return 0, nil
	case err != nil:
		return 0, err
	case first.RequestDigest != b.RequestDigest:
		return 0, models.InvalidField("Idempotency-Key", "this key made booking %s from a different request; use a new key", first.ID)
	}
	return first.ID, nil
}
