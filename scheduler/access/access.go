// Package access knows who people are and which roles they have: sign-in,
// logins, API tokens, invitations and claims. It knows nothing of HTTP or of
// the OIDC protocol, and nothing of bookings.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// Service answers who someone is, and changes what they may do.
type Service struct {
	store *store.Store
	clock clockwork.Clock
}

// New builds the service.
func New(st *store.Store, clock clockwork.Clock) *Service { return &Service{st, clock} }

func (s *Service) now() models.Time { return models.TimeOf(s.clock.Now()) }

// write runs a change that depends on who holds an address or a role.
func (s *Service) write(ctx context.Context, change func(tx *store.Store) error) error {
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.Lock(ctx); err != nil {
			return err
		}
		return change(tx)
	})
}

func (s *Service) log(ctx context.Context, tx *store.Store, by models.Actor, format string, args ...any) error {
	return s.logForCommunity(ctx, tx, 0, by, format, args...)
}

// logForCommunity writes a line of the log that a community's admins may read too.
func (s *Service) logForCommunity(ctx context.Context, tx *store.Store, community models.ID, by models.Actor, format string, args ...any) error {
	event := models.NewEvent(s.now(), by, fmt.Sprintf(format, args...))
	event.CommunityID = community
	return tx.Log(ctx, event)
}

// issue stores a credential and gives its secret. The prefix lets secret
// scanners, and people, tell what a stray string is.
func (s *Service) issue(ctx context.Context, tx *store.Store, credential models.Credential, life models.Seconds) (string, error) {
	secret := "berth_" + rand.Text()
	credential.Digest = digest(secret)
	credential.IssuedAt = s.now()
	credential.ExpiresAt = credential.IssuedAt.Add(life)
	if err := tx.CreateCredential(ctx, &credential); err != nil {
		return "", err
	}
	return secret, nil
}

// digest needs no salt or stretching, since a secret has 128 random bits.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate gives the holder of a login or a token, with their present roles.
func (s *Service) Authenticate(ctx context.Context, kind models.CredentialKind, secret string) (models.Actor, error) {
	now := s.now()
	bearer, err := s.store.Bearer(ctx, kind, digest(secret), now)
	if errors.Is(err, models.ErrNotFound) {
		return models.Actor{}, models.ErrUnauthenticated
	}
	if err != nil {
		return models.Actor{}, err
	}
	// A token's use is noted at most once a minute, so that reading does not queue behind every booking.
	if kind == models.Token && now >= bearer.UsedAt.Add(models.Minute) {
		err := s.store.Transaction(ctx, func(tx *store.Store) error { return tx.NoteUse(ctx, bearer.CredentialID, now) })
		if err != nil {
			return models.Actor{}, err
		}
	}
	bearer.Actor.Proof.Kind, bearer.Actor.Proof.Digest = kind, digest(secret)
	return bearer.Actor.Present(now), nil
}

// Tidy deletes the logins and tokens that have expired, and the roles that have lapsed. It gives notice of those that soon will.
func (s *Service) Tidy(ctx context.Context) error {
	return s.write(ctx, func(tx *store.Store) error {
		if err := tx.DeleteExpiredCredentials(ctx, s.now()); err != nil {
			return err
		}
		if err := tx.DeleteOldJoining(ctx, s.now().Add(-keepJoining)); err != nil {
			return err
		}
		return s.lapseRoles(ctx, tx)
	})
}

// signedIn refuses strangers, and Berth itself, which has no profile.
func signedIn(actor models.Actor) error {
	if actor.ID == 0 {
		return models.ErrUnauthenticated
	}
	return nil
}

// permit turns the outcome of a role check into the answer for this actor.
func permit(actor models.Actor, allowed bool) error {
	switch {
	case allowed:
		return nil
	case actor.Known():
		return models.ErrForbidden
	default:
		return models.ErrUnauthenticated
	}
}
