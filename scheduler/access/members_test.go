package access_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestAnAdminInvitesPromotesAndRemoves(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	const email = "guest@example.org"
	lead, guest := w.Actor("lead@example.org"), w.invite(email, models.RoleMember)
	for _, role := range []models.Role{models.RoleAdmin, models.RoleAdmin, models.RoleMember} {
		must.OK(w.t, w.ChangeRole(ctx, lead, "physics", guest, role))
		w.hasRoles(w.Actor(email), string(role)+" physics")
	}
	must.OK(w.t, w.RemoveMember(ctx, lead, "physics", guest))
	actor, _ := w.signIn(identity("1", email))
	w.hasRoles(actor)
	w.is(w.RemoveMember(ctx, lead, "physics", guest), models.ErrNotFound)
}

func TestAnAdminCannotReachBeyondTheirCommunity(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	lead := w.Actor("lead@example.org")
	_, err := w.Invite(ctx, lead, "biology", lead.Email, models.RoleMember)
	w.is(err, models.ErrForbidden)
	_, err = w.Invite(ctx, lead, "physics", "guest", models.RoleOperator)
	w.invalid(err, "role")
	w.invalid(err, "email")
	_, err = w.Invite(ctx, lead, "physics", "MEMBER@example.org", models.RoleAdmin)
	w.invalid(err, "email")
	w.invalid(w.ChangeRole(ctx, lead, "physics", lead.ID, models.RoleOperator), "role")
	w.is(w.ChangeRole(ctx, lead, "physics", w.Actor("other@example.org").ID, models.RoleAdmin), models.ErrNotFound)
	_, err = w.Detail(ctx, lead, "phys\x00ics")
	w.is(err, models.ErrNotFound)
}

func TestARoleFromElsewhereSaysWhereToChangeIt(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.Apply(groupRules)
	operator, lead, member := w.Actor("operator@example.org"), w.Actor("lead@example.org"), w.Actor("member@example.org")
	claimed, _ := w.signIn(identity("1", "", "/vo"))
	w.conflict(w.RemoveMember(ctx, lead, "physics", member.ID), "federation file")
	w.conflict(w.ChangeRole(ctx, operator, "physics", lead.ID, models.RoleMember), "federation file")
	w.conflict(w.RemoveMember(ctx, operator, "vo", claimed.ID), "identity provider")
	w.conflict(w.Dismiss(ctx, operator, operator.Grants[0].ID), "federation file")

	// A promotion that is taken back leaves nothing to outlive the file's entry.
	must.OK(w.t, w.ChangeRole(ctx, lead, "physics", member.ID, models.RoleAdmin))
	w.hasRoles(w.Actor(member.Email), "admin physics", "member physics")
	must.OK(w.t, w.ChangeRole(ctx, lead, "physics", member.ID, models.RoleMember))
	w.hasRoles(w.Actor(member.Email), "member physics")
}

func TestTheLastAdminCannotStepDown(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, err := w.Invite(ctx, models.System(), "biology", "head@example.org", models.RoleAdmin)
	must.OK(w.t, err)
	head := w.Actor("head@example.org")
	w.conflict(w.RemoveMember(ctx, head, "biology", head.ID), "no admin")
	w.conflict(w.ChangeRole(ctx, head, "biology", head.ID, models.RoleMember), "no admin")
	must.OK(w.t, w.ChangeRole(ctx, head, "biology", w.Actor("other@example.org").ID, models.RoleAdmin))
	must.OK(w.t, w.RemoveMember(ctx, head, "biology", head.ID))
}

func TestOperatorsAppointAndDismiss(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	const email = "deputy@example.org"
	operator := w.Actor("operator@example.org")
	w.invalid(w.Appoint(ctx, operator, email, models.RoleSiteOperator, "east"), "site")
	w.invalid(w.Appoint(ctx, operator, email, models.RoleOperator, "south"), "site")
	w.invalid(w.Appoint(ctx, operator, email, models.RoleAdmin, ""), "role")
	must.OK(w.t, w.Appoint(ctx, operator, email, models.RoleSiteOperator, "south"))
	must.OK(w.t, w.Appoint(ctx, operator, email, models.RoleSiteOperator, "south"))
	must.OK(w.t, w.Appoint(ctx, operator, email, models.RoleOperator, ""))
	deputy := w.Actor(email)
	w.hasRoles(deputy, "operator", "site-operator south")

	w.Apply("operators: []")
	must.OK(w.t, w.Dismiss(ctx, deputy, deputy.Grants[0].ID))
	w.conflict(w.Dismiss(ctx, deputy, deputy.Grants[1].ID), "no operator")
	w.is(w.Dismiss(ctx, deputy, w.Actor("lead@example.org").Grants[0].ID), models.ErrNotFound)
	w.hasRoles(w.Actor(email), "operator")
}
