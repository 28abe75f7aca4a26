package accounts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// holding is one person's role in one community.
type holding struct {
	person models.ID
	models.Scope
}

// standing is what a holding rests on. Either grant may be nil.
type standing struct {
	person        models.Person
	cluster, file *models.Grant
	// wanted says that this site's accounts give it.
	wanted bool
}

// roles is the stage for the members and admins of the communities whose contracts have accounts.
func roles(ctx context.Context, f *follower) ([]change, error) {
	contracts, err := f.store.AllContracts(ctx)
	if err != nil {
		return nil, err
	}
	accounts := map[models.ID][]string{}
	for _, contract := range contracts {
		account := f.site.Settings.Slurm.Jobs.AccountOf(&contract)
		if account != "" && !slices.Contains(f.site.Settings.Slurm.SkipAccounts, account) {
			accounts[contract.CommunityID] = append(accounts[contract.CommunityID], account)
		}
	}
	return f.roleChanges(ctx, accounts)
}

// roleChanges is given the accounts that each community follows.
func (f *follower) roleChanges(ctx context.Context, accounts map[models.ID][]string) (changes []change, _ error) {
	standings, err := f.standings(ctx, accounts)
	if err != nil {
		return nil, err
	}
	logins := make(map[models.ID]models.SiteLogin, len(f.logins))
	for _, login := range f.logins {
		logins[login.PersonID] = login
	}
	inOrder := func(a, b holding) int {
		return cmp.Or(cmp.Compare(a.person, b.person), cmp.Compare(a.CommunityID, b.CommunityID), cmp.Compare(a.Role, b.Role))
	}
	for _, h := range slices.SortedFunc(maps.Keys(standings), inOrder) {
		s, followed := standings[h], accounts[h.CommunityID] != nil
		given := slices.Contains(s.sites(), f.site.Name)
		// An imported member may have left before the first reading.
		leftEarly := followed && s.cluster == nil && h.Role == models.RoleMember && f.isImported(logins[h.person])
		switch {
		case s.wanted && !given:
			changes = append(changes, func(ctx context.Context, e *edit.Edit) error { return f.give(ctx, e, h, s) })
		case s.wanted, followed && h.Role == models.RoleAdmin && f.mayCoordinate(logins[h.person].Name):
		case given || leftEarly:
			if !followed {
				s.file = nil
			}
			changes = append(changes, func(ctx context.Context, e *edit.Edit) error { return f.take(ctx, e, h, s) })
		}
	}
	return changes, nil
}

// mayCoordinate is true for a login that the list of associations had, and the list of users with their coordinators lacked.
func (f *follower) mayCoordinate(login string) bool {
	return f.site.Rules.Accounting.Users[login].Unlisted
}

func (f *follower) standings(ctx context.Context, accounts map[models.ID][]string) (map[holding]*standing, error) {
	members, err := f.store.MembersFrom(ctx, models.SourceCluster, models.SourceFile)
	if err != nil {
		return nil, err
	}
	all := map[holding]*standing{}
	of := func(person models.Person, scope models.Scope) *standing {
		h := holding{person.ID, scope}
		all[h] = cmp.Or(all[h], &standing{person: person})
		return all[h]
	}
	for _, member := range members {
		for i, grant := range member.Grants {
			if s := of(member.Person, grant.Scope); grant.Source == models.SourceFile {
				s.file = &member.Grants[i]
			} else {
				s.cluster = &member.Grants[i]
			}
		}
	}
	people := f.peopleByLogin()
	for community, names := range accounts {
		for _, account := range names {
			for role, logins := range f.holders[account] {
				for _, login := range logins {
					for _, person := range people[login] {
						of(person, models.Scope{Role: role, CommunityID: community}).wanted = true
					}
				}
			}
		}
	}
	return all, nil
}

// sites names those whose accounts give the role.
func (s *standing) sites() []string {
	if s.cluster == nil {
		return nil
	}
	return strings.Split(s.cluster.Basis, "\n")
}

func (f *follower) give(ctx context.Context, e *edit.Edit, h holding, s *standing) error {
	if s.cluster != nil {
		s.cluster.Basis += "\n" + f.site.Name
		return e.Tx.ConfirmGrant(ctx, *s.cluster)
	}
	err := e.Tx.AddGrant(ctx, models.Grant{PersonID: h.person, Scope: h.Scope, Source: models.SourceCluster, Basis: f.site.Name})
	if err != nil || s.file != nil {
		return err
	}
	if err := e.Tx.DeleteEndedRole(ctx, h.Scope, s.person.Email); err != nil {
		return err
	}
	_, err = f.log(ctx, e, "Added", h, s)
	return err
}

// take also ends the file's copy of the role, and keeps the file from giving that again.
func (f *follower) take(ctx context.Context, e *edit.Edit, h holding, s *standing) error {
	if others := slices.DeleteFunc(s.sites(), func(site string) bool { return site == f.site.Name }); len(others) > 0 {
		s.cluster.Basis = strings.Join(others, "\n")
		return e.Tx.ConfirmGrant(ctx, *s.cluster)
	}
	if s.cluster != nil {
		if err := e.Tx.DeleteGrant(ctx, s.cluster.ID); err != nil {
			return err
		}
	}
	if s.file != nil {
		if err := e.Tx.DeleteGrant(ctx, s.file.ID); err != nil {
			return err
		}
		if err := e.Tx.AddEndedRole(ctx, h.Scope, s.file.Basis); err != nil {
			return err
		}
	}
	role, err := f.log(ctx, e, "Removed", h, s)
	if err != nil {
		return err
	}
	why := fmt.Sprintf("The accounts at %s no longer give you this role. What you had booked stays with the community's admins.", f.site.Name)
	return access.TellOfLostRole(ctx, e.Tx.Store, e.Tx.Now, h.person, h.Scope, role, why)
}

// log writes a line that the community's admins may read, and gives the role's name.
func (f *follower) log(ctx context.Context, e *edit.Edit, verb string, h holding, s *standing) (role string, _ error) {
	community, err := e.Tx.Community(ctx, h.CommunityID)
	if err != nil {
		return "", err
	}
	role = fmt.Sprintf("%s of %s", h.Role, community.Name)
	event := models.NewEvent(e.Tx.Now, e.Actor, fmt.Sprintf("%s %s as %s, by the accounts at %s", verb, s.person.Label(), role, f.site.Name))
	event.CommunityID = community.ID
	return role, e.Tx.Log(ctx, event)
}
