package access_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/feeds"
)

func (w world) applyGroups(groups string) {
	w.Apply("communities: [{name: vo, member_groups: [" + groups + "]}]")
}

// groupMember signs in, and gives a token and the secret of a feed of vo.
func (w world) groupMember(name string, groups ...string) (token, feed string) {
	w.t.Helper()
	actor, _ := w.signIn(identity(name, name+"@example.org", groups...))
	token, err := w.CreateToken(w.t.Context(), actor, "cron", 366, models.TokenScope{})
	must.OK(w.t, err)
	followed, err := feeds.New(w.Store, w.Calendar).Follow(w.t.Context(), actor, models.CommunityFeed, "vo")
	must.OK(w.t, err)
	return token, followed.Secret
}

func (w world) wantAccess(token, feed string, want bool) {
	w.t.Helper()
	actor, _ := w.Authenticate(w.t.Context(), models.Token, token)
	_, err := feeds.New(w.Store, w.Calendar).Read(w.t.Context(), feed)
	if has := len(actor.Grants) > 0; has != want || errors.Is(err, models.ErrNotFound) == want {
		w.t.Errorf("the token has a role: %t, and the feed gives %v; want access: %t", has, err, want)
	}
}

func (w world) noticesOfA() (subjects string) {
	notices, err := w.Store.Inbox(w.t.Context(), w.Actor("a@example.org").ID, "", models.Search{})
	must.OK(w.t, err)
	for _, notice := range notices {
		subjects += notice.Subject + "\n"
	}
	return subjects
}

func TestARoleGoesWithItsRuleAtOnce(t *testing.T) {
	w := newWorld(t)
	w.applyGroups("/a, /b")
	onlyA, onlyAFeed := w.groupMember("a", "/a")
	both, bothFeed := w.groupMember("ab", "/a", "/b")
	w.applyGroups("/b")
	w.wantAccess(onlyA, onlyAFeed, false)
	w.wantAccess(both, bothFeed, true)
	if told := w.noticesOfA(); !strings.Contains(told, "vo") {
		t.Errorf("they were told %q", told)
	}
	w.applyGroups("/c")
	w.wantAccess(both, bothFeed, false)
}

func TestARoleLapsesThirtyDaysAfterTheLastSignInThatShowedItsGroup(t *testing.T) {
	w := newWorld(t)
	w.applyGroups("/a")
	token, feed := w.groupMember("a", "/a")
	wait := func(length models.Seconds) {
		w.Clock.Advance(length.Duration())
		must.OK(w.t, w.Tidy(t.Context()))
	}
	wait(20 * models.Day)
	w.signIn(identity("a", "a@example.org", "/a"))
	wait(22 * models.Day)
	withheld := identity("a", "a@example.org")
	withheld.GroupsWithheld = true
	w.signIn(withheld)
	if told := w.noticesOfA(); told != "" {
		t.Errorf("eight days before, they were told %q", told)
	}
	wait(models.Day)
	wait(7*models.Day - 1)
	w.wantAccess(token, feed, true)
	if told := w.noticesOfA(); told != "Sign in to keep your roles\n" {
		t.Errorf("beforehand they were told %q", told)
	}

	w.Clock.Advance(models.Seconds(1).Duration())
	w.wantAccess(token, feed, false)
	wait(0)
	if told := w.noticesOfA(); len(w.Actor("a@example.org").Grants) > 0 || !strings.HasPrefix(told, "Roles lapsed") {
		t.Errorf("the grant is still stored, or they were told %q", told)
	}
	w.signIn(identity("a", "a@example.org", "/a"))
	w.wantAccess(token, feed, true)
}

func TestASuspensionEndsLoginsTokensAndFeeds(t *testing.T) {
	w := newWorld(t)
	w.applyGroups("/a")
	ctx, operator := t.Context(), w.Actor("operator@example.org")
	token, feed := w.groupMember("a", "/a")
	_, login := w.signIn(identity("a", "a@example.org", "/a"))
	if _, err := w.Suspend(ctx, w.Actor("lead@example.org"), "a@example.org"); !errors.Is(err, models.ErrForbidden) {
		t.Errorf("an admin got %v", err)
	}
	for _, who := range []string{"operator@example.org", "nobody@example.org", ""} {
		if _, err := w.Suspend(ctx, operator, who); !errors.As(err, new(models.Invalid)) {
			t.Errorf("suspending %q gave %v", who, err)
		}
	}
	person, err := w.Suspend(ctx, operator, "A@example.org")
	must.OK(w.t, err)
	w.wantAccess(token, feed, false)
	_, loginErr := w.Authenticate(ctx, models.Login, login.Secret)
	_, signInErr := w.SignIn(ctx, identity("a", "another@example.org", "/a"))
	_, tokenErr := w.TokenFor(ctx, operator, "a@example.org")
	if !errors.Is(loginErr, models.ErrUnauthenticated) || !errors.Is(signInErr, access.ErrSuspended) || tokenErr == nil {
		t.Errorf("the login gives %v, signing in %v, and a new token %v", loginErr, signInErr, tokenErr)
	}

	_, err = w.LiftSuspension(ctx, operator, person.ID)
	must.OK(w.t, err)
	back, _ := w.signIn(identity("a", "a@example.org", "/a"))
	w.hasRoles(back, "member vo")
	w.wantAccess(token, feed, false)
}

func TestThoseWhoHaveNotSignedInOrHaveNoAddressCanBeSuspended(t *testing.T) {
	w := newWorld(t)
	w.signIn(identity("anonymous", ""))
	for who, id := range map[string]models.Identity{"member@example.org": identity("1", "member@example.org"), "anonymous": identity("anonymous", "")} {
		_, err := w.Suspend(t.Context(), w.Actor("operator@example.org"), who)
		must.OK(w.t, err)
		if _, err := w.SignIn(t.Context(), id); !errors.Is(err, access.ErrSuspended) {
			t.Errorf("%s got %v", who, err)
		}
	}
}

func TestAnAdminWhoIsGoneReplacesNobody(t *testing.T) {
	for name, leave := range map[string]func(w world, community, person models.ID) error{
		"ended": func(w world, community, person models.ID) error {
			return w.Store.Transaction(t.Context(), func(tx *store.Store) error {
				return tx.SetMembershipEnd(t.Context(), community, person, w.Calendar.Now())
			})
		},
		"suspended": func(w world, _, _ models.ID) error {
			_, err := w.Suspend(t.Context(), models.System(), "gone@example.org")
			return err
		},
	} {
		w := newWorld(t)
		last, gone := w.invite("last@example.org", models.RoleAdmin), w.invite("gone@example.org", models.RoleAdmin)
		w.Apply("communities: [{name: physics}]")
		actor := w.Actor("last@example.org")
		must.OK(w.t, leave(w, actor.Communities()[0], gone))
		for _, err := range []error{w.ChangeRole(t.Context(), actor, "physics", last, models.RoleMember), w.RemoveMember(t.Context(), actor, "physics", last)} {
			if err == nil || !strings.Contains(err.Error(), "no admin") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestRolesAndLoginsFromTheFileStayWithSomeoneWhoseAddressChanges(t *testing.T) {
	const file = `{sites: [{name: cluster, driver: slurm, logins: {old@example.org: old01}}], communities: [{name: vo, members: [old@example.org]}]}`
	w := newWorld(t)
	w.Apply(file)
	w.signIn(identity("1", "old@example.org"))
	_, login := w.signIn(identity("1", "new@example.org"))
	if report := w.Apply(strings.Replace(file, "[old@", "[more@example.org, old@", 1)); len(report.Changes) != 1 {
		t.Errorf("got %q", report.Changes)
	}
	w.hasRoles(w.holder(models.Login, login.Secret), "member vo")
	w.Apply("communities: [{name: vo}]")
	w.hasRoles(w.holder(models.Login, login.Secret))
}
