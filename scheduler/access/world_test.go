package access_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

type world struct {
	*schedulertest.World
	*access.Service
	t *testing.T
}

func newWorld(t *testing.T) world {
	w := schedulertest.New(t, schedulertest.Federation)
	return world{w, access.New(w.Store, w.Clock), t}
}

func identity(subject, verifiedEmail string, groups ...string) models.Identity {
	return models.Identity{Issuer: "https://login.example.org", Subject: subject, VerifiedEmail: verifiedEmail, Groups: groups}
}

func (w world) signIn(id models.Identity) (models.Actor, *access.Login) {
	w.t.Helper()
	login, err := w.SignIn(w.t.Context(), id)
	must.OK(w.t, err)
	return w.holder(models.Login, login.Secret), login
}

func (w world) holder(kind models.CredentialKind, secret string) models.Actor {
	w.t.Helper()
	actor, err := w.Authenticate(w.t.Context(), kind, secret)
	must.OK(w.t, err)
	return actor
}

func (w world) invite(email string, role models.Role) models.ID {
	w.t.Helper()
	person, err := w.Invite(w.t.Context(), w.Actor("lead@example.org"), "physics", email, role)
	must.OK(w.t, err)
	return person.ID
}

// hasRoles checks an actor's roles, each written as "admin physics".
func (w world) hasRoles(actor models.Actor, want ...string) {
	w.t.Helper()
	roles, err := w.Roles(w.t.Context(), actor)
	must.OK(w.t, err)
	var got []string
	for _, g := range roles {
		got = append(got, strings.TrimSpace(string(g.Role)+" "+g.Community+g.Site))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		w.t.Errorf("roles are %q, want %q", got, want)
	}
}

func (w world) is(err, want error) {
	w.t.Helper()
	if !errors.Is(err, want) {
		w.t.Errorf("got %v, want %v", err, want)
	}
}

func (w world) invalid(err error, field string) {
	w.t.Helper()
	if invalid, _ := errors.AsType[models.Invalid](err); invalid.For(field) == "" {
		w.t.Errorf("got %v, want a fault in %s", err, field)
	}
}

func (w world) conflict(err error, saying string) {
	w.t.Helper()
	if conflict, _ := errors.AsType[models.Conflict](err); !strings.Contains(string(conflict), saying) {
		w.t.Errorf("got %v, want a conflict that says %q", err, saying)
	}
}
