package federation

import (
	"context"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

const maxGroupLength = 1000

// holders are the people, and the groups in claims, to whom the file gives one role.
type holders struct{ emails, groups []string }

func checkHolders(c check.Checker, emailsKey string, emails []string, groupsKey string, groups []string) holders {
	var h holders
	for i, text := range emails {
		h.emails = append(h.emails, parseAddresses(c.In(emailsKey).Item(i), text)...)
	}
	for i, text := range groups {
		field := c.In(groupsKey).Item(i)
		if check.Blank(text) {
			field.Reject(text, "write a group as the identity provider names it, such as /physics/users")
		}
		h.groups = append(h.groups, field.Text(text, maxGroupLength))
	}
	return h
}

// parseAddresses reads addresses as a mail program writes them: one or several, with or without names.
func parseAddresses(c check.Checker, text string) []string {
	addresses, err := mail.ParseAddressList(text)
	if err != nil {
		c.Reject(text, "write an email address, such as member@example.org")
	}
	emails := make([]string, len(addresses))
	for i, address := range addresses {
		emails[i] = check.Parse(c, address.Address, models.ParseEmail)
	}
	return emails
}

// putHolders replaces what the file said before about a role. What invitations gave stays, and what a group gave goes with its rule.
func (a *applier) putHolders(ctx context.Context, scope models.Scope, of string, h holders) error {
	role := strings.ReplaceAll(string(scope.Role), "-", " ")
	emails, err := a.withoutEndedRoles(ctx, scope, of, h.emails)
	if err != nil {
		return err
	}
	if emails, err = a.withoutInvited(ctx, scope, of, emails); err != nil {
		return err
	}
	gained, unnamed, err := a.Tx.ReplaceGrants(ctx, scope, emails)
	if err != nil {
		return err
	}
	noteHolders(a.Edit, role, of, gained, labels(unnamed))
	gained, lostGroups, err := a.Tx.ReplaceGroupRules(ctx, scope, h.groups)
	if err != nil {
		return err
	}
	noteHolders(a.Edit, role+" group", of, gained, lostGroups)
	var ungrouped []models.Person
	if len(lostGroups) > 0 {
		if ungrouped, err = a.Tx.KeepGroupGrants(ctx, scope, h.groups); err != nil {
			return err
		}
		noteHolders(a.Edit, role, of+" with those groups", nil, labels(ungrouped))
	}
	for _, person := range slices.Concat(unnamed, ungrouped) {
		a.lostRoles = append(a.lostRoles, lostRole{person.ID, scope, role + " of " + of})
	}
	return nil
}

// withoutInvited leaves out those who had the role from a page before the file named them, so that a page can still take it away.
func (a *applier) withoutInvited(ctx context.Context, scope models.Scope, of string, emails []string) ([]string, error) {
	holders, err := a.Tx.HoldersOf(ctx, scope)
	invited := map[string]bool{}
	for _, holder := range holders {
		invited[holder.Email] = hasGrantFrom(holder, models.SourceInvitation) && !hasGrantFrom(holder, models.SourceFile)
	}
	return slices.DeleteFunc(emails, func(email string) bool {
		thing := roleThing(scope, email, of)
		if last := a.record.last[thing]; !invited[email] && (last == nil || last.Dropped) {
			return false
		}
		m := a.merger(a.file.check, thing)
		if invited[email] {
			return true
		}
		if !a.Overwrite {
			a.keep("%s: removed", m.label)
			return true
		}
		a.record.drop(thing)
		return false
	}), err
}

func roleThing(scope models.Scope, email, of string) string {
	return string(scope.Role) + " " + email + map[bool]string{true: " at ", false: " of "}[scope.SiteID != 0] + of
}

func hasGrantFrom(holder models.Member, source models.Source) bool {
	return slices.ContainsFunc(holder.Grants, func(g models.Grant) bool { return g.Source == source })
}

func labels(people []models.Person) (texts []string) {
	for _, person := range people {
		texts = append(texts, person.Label())
	}
	return texts
}

type lostRole struct {
	person models.ID
	scope  models.Scope
	name   string
}

// tellOfLostRoles comes once all roles are written.
func (a *applier) tellOfLostRoles(ctx context.Context) error {
	const why = "The operators have changed who has this role. If one of your groups still gives it, sign in again to have it back."
	for _, lost := range a.lostRoles {
		if err := access.TellOfLostRole(ctx, a.Tx.Store, a.Tx.Now, lost.person, lost.scope, lost.name, why); err != nil {
			return err
		}
	}
	return nil
}

// withoutEndedRoles leaves out those whose role a cluster's accounts have taken away. Once the file has dropped them too, it can give it again.
func (a *applier) withoutEndedRoles(ctx context.Context, scope models.Scope, of string, emails []string) ([]string, error) {
	if scope.CommunityID == 0 {
		return emails, nil
	}
	ended, err := a.Tx.EndedRoles(ctx, scope)
	if err != nil {
		return nil, err
	}
	for _, email := range ended {
		if !a.Overwrite && slices.Contains(emails, email) {
			emails = slices.DeleteFunc(emails, func(listed string) bool { return listed == email })
			a.keep("%s %s of %s: removed by a cluster's accounts", scope.Role, email, of)
			continue
		}
		a.Unreported = true
		if err := a.Tx.DeleteEndedRole(ctx, scope, email); err != nil {
			return nil, err
		}
	}
	return emails, nil
}

func noteHolders(e *edit.Edit, role, of string, gained, lost []string) {
	if len(gained) > 0 {
		const most = 10
		names := strings.Join(gained[:min(most, len(gained))], ", ")
		if len(gained) > most {
			names += fmt.Sprintf(" and %d more", len(gained)-most)
		}
		e.Note("Added %s of %s: %s", models.Count(len(gained), role), of, names)
	}
	if len(lost) > 0 {
		e.Note("Removed %s of %s: %s", models.Count(len(lost), role), of, strings.Join(lost, ", "))
	}
}
