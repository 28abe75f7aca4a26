package accounts

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

// newcomers are logins that are people's, and that nobody has in Berth.
type newcomers []string

// newcomers asks the cluster only about the logins that are not stored.
func (s *Service) newcomers(ctx context.Context, f *follower) (newcomers, error) {
	settings := f.site.Settings.Slurm
	if settings.Email == "" {
		return nil, nil
	}
	var logins []string
	stored := f.peopleByLogin()
	for account, holders := range f.holders {
		if !slices.Contains(settings.SkipAccounts, account) && len(holders[models.RoleMember]) > 0 {
			all := slices.Concat(holders[models.RoleMember], holders[models.RoleAdmin])
			logins = append(logins, slices.DeleteFunc(all, func(login string) bool { return stored[login] != nil })...)
		}
	}
	if len(logins) == 0 {
		return nil, nil
	}
	logins = check.SortedSet(logins)
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	there, err := s.Accountant.Surroundings(limited, *f.site, logins)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(logins, func(login string) bool { return WhyNoMember(login, there) != "" }), nil
}

func (f *follower) peopleByLogin() map[string][]models.Person {
	people := make(map[string][]models.Person, len(f.logins))
	for _, login := range f.logins {
		people[login.Name] = append(people[login.Name], login.Person)
	}
	return people
}

// logins is the stage that gives each its person. Nobody's login is replaced.
func (n newcomers) logins(_ context.Context, f *follower) (changes []change, _ error) {
	stored, hasLogin := f.peopleByLogin(), map[string]bool{}
	for _, login := range f.logins {
		hasLogin[login.Person.Email] = true
	}
	for _, login := range n {
		email, err := Address(f.site.Settings.Slurm.Email, login)
		if err != nil || stored[login] != nil || hasLogin[email] {
			continue
		}
		hasLogin[email] = true
		changes = append(changes, func(ctx context.Context, e *edit.Edit) error {
			return sites.PutLogin(ctx, e, f.site, email, login, models.SourceCluster)
		})
	}
	return changes, nil
}

// isImported reports whether the federation file has a login just as an import writes it.
func (f *follower) isImported(login models.SiteLogin) bool {
	email, err := Address(f.site.Settings.Slurm.Email, login.Name)
	return login.Source == models.SourceFile && err == nil && email == login.Person.Email
}

// formerLogins is the stage for those that have no association left.
func formerLogins(_ context.Context, f *follower) ([]change, error) {
	return f.deleting(slices.DeleteFunc(slices.Clone(f.logins), func(login models.SiteLogin) bool {
		_, present := f.site.Rules.Accounting.Users[login.Name]
		return present || login.Source != models.SourceCluster && !f.isImported(login)
	})), nil
}

func (f *follower) deleting(logins []models.SiteLogin) (changes []change) {
	for _, login := range logins {
		changes = append(changes, func(ctx context.Context, e *edit.Edit) error { return sites.DeleteLogin(ctx, e, f.site, login) })
	}
	return changes
}
