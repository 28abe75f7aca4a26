package access

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	maxTokens       = 100
	maxTokenName    = 100
	maxTokenDays    = 366
	commandLineDays = 90
)

// CreateToken makes an API token for the actor, and gives its secret this once.
func (s *Service) CreateToken(ctx context.Context, actor models.Actor, name string, days int, scope models.TokenScope) (secret string, err error) {
	if err := signedIn(actor); err != nil {
		return "", err
	}
	name = strings.TrimSpace(name)
	if err := checkToken(name, days); err != nil {
		return "", err
	}
	if scope.CommunityID != 0 && !actor.BelongsTo(scope.CommunityID) {
		return "", models.InvalidField("community", "choose one that you are in")
	}
	err = s.write(ctx, func(tx *store.Store) error {
		tokens, err := tx.TokensOf(ctx, actor.ID, s.now())
		if err != nil {
			return err
		}
		if len(tokens) >= maxTokens {
			return models.Conflictf("you have %d tokens, which is the limit: revoke one first", maxTokens)
		}
		secret, err = s.issueToken(ctx, tx, actor, actor.Person, models.Credential{Name: name, TokenScope: scope}, days)
		return err
	})
	return secret, err
}

func checkToken(name string, days int) error {
	var invalid models.Invalid
	switch {
	case name == "":
		invalid.Add("name", "say what the token is for, such as laptop")
	case utf8.RuneCountInString(name) > maxTokenName:
		invalid.Add("name", "use at most %d characters", maxTokenName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		invalid.Add("name", "use one line of ordinary text")
	}
	if days < 1 || days > maxTokenDays {
		invalid.Add("days", "choose from 1 to %d days", maxTokenDays)
	}
	return invalid.Err()
}

// TokenFor lets an operator make a token for whoever an address names, signed in yet or not.
func (s *Service) TokenFor(ctx context.Context, actor models.Actor, email string) (secret string, err error) {
	if err := permit(actor, actor.IsOperator()); err != nil {
		return "", err
	}
	email, err = models.ParseEmail(email)
	if err != nil {
		return "", models.InvalidField("email", "%v", err)
	}
	err = s.write(ctx, func(tx *store.Store) error {
		person, err := tx.PersonHolding(ctx, email)
		if errors.Is(err, models.ErrNotFound) {
			return models.InvalidField("email", "nobody has the address %s: name it in the federation file, or invite it, first", email)
		}
		if err != nil {
			return err
		}
		if person.Suspended {
			return models.InvalidField("email", "%s is suspended: lift that first", email)
		}
		secret, err = s.issueToken(ctx, tx, actor, *person, models.Credential{Name: "Made by an operator"}, commandLineDays)
		return err
	})
	return secret, err
}

func (s *Service) issueToken(ctx context.Context, tx *store.Store, by models.Actor, owner models.Person, token models.Credential, days int) (string, error) {
	if err := s.log(ctx, tx, by, "Made the API token %q for %s", token.Name, owner.Label()); err != nil {
		return "", err
	}
	token.PersonID, token.Kind = owner.ID, models.Token
	return s.issue(ctx, tx, token, models.Seconds(days)*models.Day)
}

// Tokens lists the actor's tokens that still work, newest first.
func (s *Service) Tokens(ctx context.Context, actor models.Actor) ([]models.Credential, error) {
	if err := signedIn(actor); err != nil {
		return nil, err
	}
	return s.store.TokensOf(ctx, actor.ID, s.now())
}

// RevokeToken ends one of the actor's tokens at once.
func (s *Service) RevokeToken(ctx context.Context, actor models.Actor, id models.ID) error {
	tokens, err := s.Tokens(ctx, actor)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(tokens, func(token models.Credential) bool { return token.ID == id })
	if i < 0 {
		return models.ErrNotFound
	}
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.DeleteCredential(ctx, models.Token, tokens[i].Digest); err != nil {
			return err
		}
		return s.log(ctx, tx, actor, "Revoked the API token %q", tokens[i].Name)
	})
}
