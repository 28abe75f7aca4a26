package access_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/feeds"
)

func TestPeopleAreKeyedOnIssuerAndSubject(t *testing.T) {
	w := newWorld(t)
	first, _ := w.signIn(identity("1", ""))
	again, _ := w.signIn(identity("1", "new@example.org"))
	another, _ := w.signIn(identity("2", ""))
	foreign, _ := w.signIn(models.Identity{Issuer: "https://other.example.org", Subject: "1"})
	if again.ID != first.ID || another.ID == first.ID || foreign.ID == first.ID || again.Email != "new@example.org" {
		t.Errorf("first %+v, again %+v, another %+v, foreign %+v", first, again, another, foreign)
	}
	for _, subject := range []string{"", "a\x00", "\xff", strings.Repeat("s", 256)} {
		_, err := w.SignIn(t.Context(), identity(subject, "member@example.org"))
		w.invalid(err, "sub")
	}
}

func TestAProvidersNameIsMadeFitToStore(t *testing.T) {
	id := identity("1", "not an address")
	id.Name = " A\x00\xff" + strings.Repeat("é", 300)
	if actor, _ := newWorld(t).signIn(id); actor.Name != "A\uFFFD"+strings.Repeat("é", 198) || actor.Email != "" {
		t.Errorf("stored %+v", actor.Person)
	}
}

func TestAClaimedPlaceholderKeepsItsTokensBookingsAndFeeds(t *testing.T) {
	for name, signedInBefore := range map[string]bool{"at the first sign-in": false, "once the address is verified": true} {
		t.Run(name, func(t *testing.T) {
			w, ctx := newWorld(t), t.Context()
			bookings, exports := booking.New(w.Store, w.Calendar), feeds.New(w.Store, w.Calendar)
			if signedInBefore {
				w.signIn(identity("1", ""))
			}
			token, err := w.TokenFor(ctx, models.System(), "member@example.org")
			must.OK(w.t, err)
			b, err := bookings.Book(ctx, w.holder(models.Token, token), w.seat(), "key")
			must.OK(w.t, err)
			feed, err := exports.Follow(ctx, w.holder(models.Token, token), models.PersonFeed, "")
			must.OK(w.t, err)

			actor, _ := w.signIn(identity("1", "Member@Example.org"))
			w.hasRoles(actor, "member physics")
			if holder := w.holder(models.Token, token); holder.ID != actor.ID {
				t.Errorf("the token is %+v's", holder)
			}
			if repeat, err := bookings.Book(ctx, actor, w.seat(), "key"); err != nil || repeat.ID != b.ID || repeat.OwnerID != actor.ID {
				t.Errorf("the booking is now %+v, %v", repeat, err)
			}
			if contents, err := exports.Read(ctx, feed.Secret); err != nil || len(must.All(contents.Entries)) != 1 {
				t.Errorf("the feed has %+v, %v", contents, err)
			}
		})
	}
}

func (w world) seat() models.Request {
	return models.Request{Start: w.Calendar.Now().Add(models.Day), Duration: models.Hour, Pools: map[string]int{"solver": 1}}
}

func TestANewAddressMergesWithWhatThePersonAlreadyHas(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	bookings := booking.New(w.Store, w.Calendar)
	for _, email := range []string{"old@example.org", "new@example.org"} {
		w.invite(email, models.RoleMember)
		_, err := bookings.Book(ctx, w.Actor(email), w.seat(), "same key")
		must.OK(w.t, err)
	}
	w.signIn(identity("1", "old@example.org"))
	actor, _ := w.signIn(identity("1", "new@example.org"))
	w.hasRoles(actor, "member physics")
	if own, _, err := bookings.List(ctx, actor, models.BookingFilter{OwnerID: actor.ID}); err != nil || len(own) != 2 {
		t.Errorf("owns %d bookings, %v", len(own), err)
	}
}

func TestASecondIdentityWithTheSameAddressGetsNothing(t *testing.T) {
	w := newWorld(t)
	w.signIn(identity("1", "other@example.org"))
	w.signIn(identity("2", "other@example.org"))
	w.invite("other@example.org", models.RoleMember)
	w.Apply("operators: [other@example.org]")

	second, login := w.signIn(identity("2", "other@example.org"))
	w.hasRoles(second)
	if second.Email != "" || len(login.Warnings) != 1 {
		t.Errorf("the second has %q, and is told %q", second.Email, login.Warnings)
	}
	first, _ := w.signIn(identity("1", ""))
	w.hasRoles(first, "member biology", "member physics", "operator")
}

func TestRacingIdentitiesClaimAnAddressOnce(t *testing.T) {
	w := newWorld(t)
	processes := []*access.Service{w.Service, access.New(w.Open(), w.Clock)}
	logins := make([]*access.Login, 10)
	var racers sync.WaitGroup
	for i := range logins {
		racers.Go(func() {
			var err error
			if logins[i], err = processes[i%2].SignIn(t.Context(), identity(strconv.Itoa(i), "lead@example.org")); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	admins := 0
	for _, login := range logins {
		if login != nil {
			admins += len(w.holder(models.Login, login.Secret).Grants)
		}
	}
	if admins != 1 {
		t.Errorf("%d became the admin", admins)
	}
}

func TestAnInvitationReachesSomeoneWhoHasSignedInAlready(t *testing.T) {
	w := newWorld(t)
	_, login := w.signIn(identity("1", "early@example.org"))
	w.invite("Early@example.org", models.RoleAdmin)
	w.hasRoles(w.holder(models.Login, login.Secret), "admin physics")
}

const groupRules = `
operators: [operator@example.org]
operator_groups: [/a/admins]
communities:
  - name: vo
    member_groups: ["urn:geant:x.org:group:vo", /vo]
    admin_groups: ["urn:geant:x.org:group:vo:role=manager"]
  - name: sub
    member_groups: ["urn:geant:x.org:group:vo:sub#registry.x.org", /vo/sub, Sub group]
    admin_groups: ["urn:geant:x.org:group:vo:sub:role=manager"]
  - name: vo2
    member_groups: ["urn:geant:x.org:group:vo2", "urn:geant:x.org:group:a%3Ab"]
`

func TestGroupsGiveRolesAfreshAtEachSignIn(t *testing.T) {
	w := newWorld(t)
	w.Apply(groupRules)
	for group, roles := range map[string][]string{
		"urn:geant:x.org:group:vo:sub#aa":           {"member sub", "member vo"},
		"URN:GEANT:x.org:group:vo:sub:deeper":       {"member sub", "member vo"},
		"urn:geant:x.org:group:vo:sub:role=manager": {"admin sub", "member sub", "member vo"},
		"urn:geant:x.org:group:vo:role=manager#aa":  {"admin vo", "member vo"},
		"urn:geant:x.org:group:vo:role=member":      {"member vo"},
		"urn:geant:x.org:group:vo#:role=manager":    {"member vo"},
		"urn:geant:x.org:group:vo:subway":           {"member vo"},
		"urn:geant:x.org:group:vo2":                 {"member vo2"},
		"urn:geant:x.org:group:a%3ab":               {"member vo2"},
		"urn:geant:x.org:group:a:b":                 nil,
		"urn:geant:x.org:group:vo%3Asub":            nil,
		"urn:geant:x.org:group:VO":                  nil,
		"urn:geant:y.org:group:vo":                  nil,
		"urn:geant:x.org:group:":                    nil,
		"/vo/sub":                                   {"member sub"},
		"/vo":                                       {"member vo"},
		"/a/admins":                                 {"operator"},
		"/b/admins":                                 nil,
		"admins":                                    nil,
		"Sub group":                                 {"member sub"},
	} {
		t.Run(group, func(t *testing.T) {
			w.t = t
			actor, _ := w.signIn(identity("1", "", group))
			w.hasRoles(actor, roles...)
		})
	}
}

func TestLosingAGroupLeavesOtherSourcesAlone(t *testing.T) {
	w := newWorld(t)
	w.Apply(groupRules)
	w.invite("other@example.org", models.RoleMember)
	_, earlier := w.signIn(identity("1", "other@example.org", "/vo"))
	w.signIn(identity("1", "other@example.org"))
	w.hasRoles(w.holder(models.Login, earlier.Secret), "member biology", "member physics")
}

func TestWithheldGroupsLoseNoMembership(t *testing.T) {
	w := newWorld(t)
	w.Apply(groupRules)
	w.signIn(identity("1", "", "/vo", "/a/admins"))
	w.Apply("operator_groups: []")
	withheld := identity("1", "")
	withheld.GroupsWithheld = true
	actor, login := w.signIn(withheld)
	w.hasRoles(actor, "member vo")
	if len(login.Warnings) != 1 || !strings.Contains(login.Warnings[0], "did not send your groups") {
		t.Errorf("is told %q", login.Warnings)
	}
}

func TestALoginEndsAtSignOutOrAfterTwelveHours(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, left := w.signIn(identity("1", ""))
	_, kept := w.signIn(identity("1", ""))
	must.OK(w.t, w.SignOut(ctx, left.Secret))
	_, err := w.Authenticate(ctx, models.Login, left.Secret)
	w.is(err, models.ErrUnauthenticated)

	w.Clock.Advance(12*time.Hour - time.Second)
	w.holder(models.Login, kept.Secret)
	w.Clock.Advance(time.Second)
	_, err = w.Authenticate(ctx, models.Login, kept.Secret)
	w.is(err, models.ErrUnauthenticated)
}
