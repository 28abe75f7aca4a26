package access_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
)

func (w world) onlyToken(actor models.Actor) models.Credential {
	w.t.Helper()
	tokens, err := w.Tokens(w.t.Context(), actor)
	if err != nil || len(tokens) != 1 {
		w.t.Fatalf("tokens are %+v, %v", tokens, err)
	}
	return tokens[0]
}

func TestATokenIsStoredHashedAndOnlyItsOwnerRevokesIt(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	member := w.Actor("member@example.org")
	secret, err := w.CreateToken(ctx, member, "laptop", 7, models.TokenScope{})
	must.OK(w.t, err)
	stored := w.onlyToken(member)
	if strings.Contains(fmt.Sprint(stored), strings.TrimPrefix(secret, "berth_")) {
		t.Errorf("the secret is in %+v", stored)
	}
	_, err = w.Authenticate(ctx, models.Token, stored.Digest)
	w.is(err, models.ErrUnauthenticated)
	_, err = w.Authenticate(ctx, models.Login, secret)
	w.is(err, models.ErrUnauthenticated)

	w.is(w.RevokeToken(ctx, w.Actor("operator@example.org"), stored.ID), models.ErrNotFound)
	w.hasRoles(w.holder(models.Token, secret), "member physics")
	must.OK(w.t, w.RevokeToken(ctx, member, stored.ID))
	_, err = w.Authenticate(ctx, models.Token, secret)
	w.is(err, models.ErrUnauthenticated)
}

func TestUseIsNotedAtMostOnceAMinute(t *testing.T) {
	w := newWorld(t)
	secret, err := w.TokenFor(t.Context(), models.System(), "member@example.org")
	must.OK(w.t, err)
	start := w.Calendar.Now()
	for _, step := range []struct{ wait, noted models.Seconds }{{0, 0}, {59, 0}, {1, 60}} {
		w.Clock.Advance(step.wait.Duration())
		if got := w.onlyToken(w.holder(models.Token, secret)).UsedAt; got != start.Add(step.noted) {
			t.Errorf("at %s the last use is %s", w.Calendar.Now(), got)
		}
	}
}

func TestTidyDeletesOnlyWhatHasExpired(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	member := w.Actor("member@example.org")
	for _, days := range []int{1, 2} {
		_, err := w.CreateToken(ctx, member, models.Count(days, "day"), days, models.TokenScope{})
		must.OK(w.t, err)
	}
	must.OK(w.t, access.New(w.Store, clockwork.NewFakeClockAt(w.Clock.Now().Add(24*time.Hour))).Tidy(ctx))
	if left := w.onlyToken(member); left.Name != "2 days" {
		t.Errorf("left %+v", left)
	}
}

func TestTokensHaveLimits(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	member := w.Actor("member@example.org")
	for _, name := range []string{" ", "a\x00", "\xff", strings.Repeat("é", 101)} {
		_, err := w.CreateToken(ctx, member, name, 1, models.TokenScope{})
		w.invalid(err, "name")
	}
	for _, days := range []int{0, 367} {
		_, err := w.CreateToken(ctx, member, "laptop", days, models.TokenScope{})
		w.invalid(err, "days")
	}
	for range 100 {
		_, err := w.CreateToken(ctx, member, strings.Repeat("é", 100), 366, models.TokenScope{})
		must.OK(w.t, err)
	}
	_, err := w.CreateToken(ctx, member, "one more", 1, models.TokenScope{})
	w.conflict(err, "revoke one")
}

func TestOnlyAnOperatorMakesATokenForSomeoneKnown(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, err := w.TokenFor(ctx, w.Actor("lead@example.org"), "member@example.org")
	w.is(err, models.ErrForbidden)
	_, err = w.TokenFor(ctx, models.System(), "membre@example.org")
	w.invalid(err, "email")
	_, err = w.CreateToken(ctx, models.Actor{}, "laptop", 1, models.TokenScope{})
	w.is(err, models.ErrUnauthenticated)
}

func TestATimeZoneIsCheckedAndSurvivesSignIn(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	actor, _ := w.signIn(identity("1", ""))
	must.OK(w.t, w.SetTimeZone(ctx, actor, " America/New York "))
	for _, zone := range []string{"Local", "Mars/Olympus", "Europe", "../UTC", "\x00"} {
		w.invalid(w.SetTimeZone(ctx, actor, zone), "time_zone")
	}
	if actor, _ = w.signIn(identity("1", "member@example.org")); actor.TimeZone != "America/New_York" {
		t.Errorf("the zone is %q", actor.TimeZone)
	}
}
