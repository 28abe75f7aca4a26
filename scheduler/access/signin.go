package access

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// loginLife also bounds how long a browser keeps a role whose claim has gone.
const loginLife = 12 * models.Hour

// maxSubjectLength is OIDC's own limit.
const maxSubjectLength = 255

const (
	addressTaken = "Your email address already belongs to another account here, so its roles are not yours. " +
		"To use them, sign in the way that you did first."
	groupsWithheld = "Your identity provider did not send your groups, probably because you have too many. " +
		"You cannot gain roles from groups, and those that you had lapse 30 days after it last sent them. " +
		"Ask its administrator to send only the groups that are assigned to this portal."
)

// Login is the outcome of signing in.
type Login struct {
	// Secret is for the browser to keep, for Life.
	Secret string
	Life   models.Seconds
	// Warnings tell the person why they may lack a role that they expect.
	Warnings []string
}

// SignIn starts a login for an identity that the caller has verified. It claims
// the placeholder of a verified address, and refreshes the roles that come from groups.
func (s *Service) SignIn(ctx context.Context, identity models.Identity) (*Login, error) {
	if identity.Subject == "" || len(identity.Subject) > maxSubjectLength || identity.Subject != printable(identity.Subject) {
		return nil, models.InvalidField("sub", "the identity provider must send a subject of 1 to %d printable characters", maxSubjectLength)
	}
	login := &Login{Life: loginLife}
	err := s.write(ctx, func(tx *store.Store) error {
		person, err := s.recognise(ctx, tx, identity, login)
		if err != nil {
			return err
		}
		if err := s.refreshRoles(ctx, tx, person.ID, identity, login); err != nil {
			return err
		}
		if err := s.refreshLogins(ctx, tx, *person, identity, login); err != nil {
			return err
		}
		login.Secret, err = s.issue(ctx, tx, models.Credential{PersonID: person.ID, Kind: models.Login}, loginLife)
		if err != nil {
			return err
		}
		return s.log(ctx, tx, models.Actor{Person: *person}, "Signed in")
	})
	if err != nil {
		return nil, err
	}
	return login, nil
}

// SignOut ends a login. One that has ended already is no error.
func (s *Service) SignOut(ctx context.Context, secret string) error {
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		return tx.DeleteCredential(ctx, models.Login, digest(secret))
	})
}

// recognise finds or makes the person with that issuer and subject, and brings them up to date.
func (s *Service) recognise(ctx context.Context, tx *store.Store, identity models.Identity, login *Login) (*models.Person, error) {
	person, err := tx.PersonKnownAs(ctx, identity.Issuer, identity.Subject)
	if errors.Is(err, models.ErrNotFound) {
		person, err = &models.Person{Issuer: identity.Issuer, Subject: identity.Subject}, nil
	}
	if err != nil {
		return nil, err
	}
	if person.Suspended {
		return nil, ErrSuspended
	}
	if name := []rune(strings.TrimSpace(printable(identity.Name))); len(name) > 0 {
		person.Name = string(name[:min(len(name), models.MaxNameLength)])
	}
	if email, err := models.ParseEmail(identity.VerifiedEmail); err == nil && email != person.Email {
		if err := s.claim(ctx, tx, person, email, login); err != nil {
			return nil, err
		}
	}
	return person, tx.SavePerson(ctx, person)
}

// claim gives a person an address, with all that its placeholder has, unless
// someone who has signed in holds it.
func (s *Service) claim(ctx context.Context, tx *store.Store, person *models.Person, email string, login *Login) error {
	holder, err := tx.PersonByEmail(ctx, email)
	switch {
	case err != nil:
		return err
	case !holder.Placeholder():
		login.Warnings = append(login.Warnings, addressTaken)
		return nil
	case holder.Suspended:
		return ErrSuspended
	case person.ID == 0:
		person.ID = holder.ID
	default:
		if err := tx.MergePerson(ctx, holder.ID, person.ID); err != nil {
			return err
		}
	}
	person.Email = email
	return s.log(ctx, tx, models.Actor{Person: *person}, "Claimed the address %s", email)
}

func (s *Service) refreshRoles(ctx context.Context, tx *store.Store, person models.ID, identity models.Identity, login *Login) error {
	rules, err := tx.GroupRules(ctx)
	if err != nil {
		return err
	}
	actor, err := tx.Actor(ctx, person)
	if err != nil {
		return err
	}
	withheld := identity.GroupsWithheld && len(rules) > 0
	if withheld {
		login.Warnings = append(login.Warnings, groupsWithheld)
	}
	held := slices.DeleteFunc(slices.Clone(actor.Grants), func(g models.Grant) bool { return g.Source != models.SourceClaim })
	claimed, gained := grantsFor(rules, identity.Groups), 0
	for _, grant := range claimed {
		grant.PersonID, grant.LapsesAt = person, s.now().Add(groupRoleLife)
		if i := indexOfScope(held, grant.Scope); i >= 0 {
			grant.ID = held[i].ID
			err = tx.ConfirmGrant(ctx, grant)
		} else {
			gained++
			err = tx.AddGrant(ctx, grant)
		}
		if err != nil {
			return err
		}
	}
	// A group that is missing because all are withheld proves nothing, so its role is left to lapse.
	lost := slices.DeleteFunc(held, func(g models.Grant) bool { return withheld || indexOfScope(claimed, g.Scope) >= 0 })
	if gained+len(lost) == 0 {
		return nil
	}
	if err := revoke(ctx, tx, lost); err != nil {
		return err
	}
	return s.log(ctx, tx, actor, "Gained %s and lost %d, from groups", models.Count(gained, "role"), len(lost))
}

func revoke(ctx context.Context, tx *store.Store, grants []models.Grant) error {
	for _, g := range grants {
		if err := tx.DeleteGrant(ctx, g.ID); err != nil {
			return err
		}
	}
	return nil
}

// printable drops control characters, and replaces what is not UTF-8.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, text)
}
