package federation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

// checkLogins reads the file's logins at a site, by address.
func checkLogins(c check.Checker, site models.Site, typed map[string]string) map[string]string {
	if !site.Driver.NeedsLogin() {
		c.Unused(typed, "the slurm driver")
	}
	logins := map[string]string{}
	for _, address := range slices.Sorted(maps.Keys(typed)) {
		logins[check.Parse(c.In(address), address, models.ParseEmail)] = check.Parse(c.In(address), strings.TrimSpace(typed[address]), models.ParseLogin)
	}
	return logins
}

func loginThing(email, site string) string { return "login of " + email + " at " + site }

// putLogins replaces what the file said before. What an operator gave or took on a page stays, and so
// does what a claim gave to others, for as long as the site trusts that claim.
func (a *applier) putLogins(ctx context.Context, c check.Checker, site *models.Site, logins map[string]string) error {
	stored, err := a.Tx.LoginsAt(ctx, site.ID)
	if err != nil {
		return err
	}
	byEmail := map[string]models.SiteLogin{}
	for _, login := range stored {
		email := a.filedAddress(site, login, logins)
		if login.Source != models.SourceClaim {
			byEmail[email] = login
		}
		unlisted := login.Source == models.SourceFile && logins[email] == ""
		untrusted := login.Source == models.SourceClaim && site.Settings.Sessions.LoginClaim != a.Before.Site(site.ID).Settings.Sessions.LoginClaim
		if !unlisted && !untrusted {
			continue
		}
		if unlisted {
			a.record.drop(loginThing(email, site.Name))
		}
		if err := sites.DeleteLogin(ctx, a.Edit, site, login); err != nil {
			return err
		}
	}
	for _, email := range slices.Sorted(maps.Keys(logins)) {
		name, stored := logins[email], byEmail[email]
		if !a.takesLogin(c.In(email), site, email, name, stored) || stored.Name == name && stored.Source != models.SourceCluster {
			continue
		}
		if err := sites.PutLogin(ctx, a.Edit, site, cmp.Or(stored.Person.Email, email), name, models.SourceFile); err != nil {
			return err
		}
	}
	return nil
}

// filedAddress is that by which the file knows a login's person, who may have signed in with another since.
func (a *applier) filedAddress(site *models.Site, login models.SiteLogin, logins map[string]string) string {
	present := login.Person.Email
	if login.Source != models.SourceFile || logins[present] != "" || a.record.last[loginThing(present, site.Name)] != nil {
		return present
	}
	for _, email := range slices.Sorted(maps.Keys(logins)) {
		if last := a.record.last[loginThing(email, site.Name)]; last != nil && last.Given["login"] == login.Name && logins[email] == login.Name {
			return email
		}
	}
	return present
}

func (a *applier) takesLogin(c check.Checker, site *models.Site, email, name string, stored models.SiteLogin) bool {
	m, spec := a.merger(c, loginThing(email, site.Name)), sites.LoginSpec{Login: name}
	if stored.Source == models.SourceFile || stored.Source == models.SourceCluster {
		m.adds(spec)
		return true
	}
	if m.last == nil {
		h := a.history("login " + name + " at " + site.Name)
		if strings.HasPrefix(h.filed, "Gave "+email+" ") && (h.since != "" || stored.Name != "") {
			m.assume(valuesOf(spec))
		}
	}
	if stored.Name == "" {
		return m.creates(spec)
	}
	m.assume(nil)
	return m.takes("login", name, stored.Name)
}
