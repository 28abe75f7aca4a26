package inventory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// checkLogins reads the file's logins at a site, by address.
func checkLogins(c checker, site models.Site, typed map[string]string) map[string]string {
	if !site.Driver.Reserves() {
		c.unused(typed, "the slurm driver")
	}
	logins := map[string]string{}
	for _, address := range slices.Sorted(maps.Keys(typed)) {
		logins[parsed(c.in(address), address, models.ParseEmail)] = parsed(c.in(address), strings.TrimSpace(typed[address]), models.ParseLogin)
	}
	return logins
}

type loginSpec struct {
	Login string `yaml:"login"`
}

func loginThing(email, site string) string { return "login of " + email + " at " + site }

// putLogins replaces what the file said before. What an operator gave or took on a page stays, and so
// does what a claim gave to others, for as long as the site trusts that claim.
func (a *applier) putLogins(ctx context.Context, c checker, site *models.Site, logins map[string]string) error {
	stored, err := a.tx.LoginsAt(ctx, site.ID)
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
		untrusted := login.Source == models.SourceClaim && site.Settings.Sessions.LoginClaim != a.before.Site(site.ID).Settings.Sessions.LoginClaim
		if !unlisted && !untrusted {
			continue
		}
		if unlisted {
			a.record.drop(loginThing(email, site.Name))
		}
		if err := a.removeLogin(ctx, site, login); err != nil {
			return err
		}
	}
	for _, email := range slices.Sorted(maps.Keys(logins)) {
		name, stored := logins[email], byEmail[email]
		if !a.takesLogin(c.in(email), site, email, name, stored) || stored.Name == name && stored.Source == models.SourceFile {
			continue
		}
		if err := a.putLogin(ctx, site, cmp.Or(stored.Person.Email, email), name, models.SourceFile); err != nil {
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

func (a *applier) takesLogin(c checker, site *models.Site, email, name string, stored models.SiteLogin) bool {
	m, spec := a.merger(c, loginThing(email, site.Name)), loginSpec{name}
	if stored.Source == models.SourceFile {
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

func (e *edit) putLogin(ctx context.Context, site *models.Site, email, name string, source models.Source) error {
	person, err := e.tx.PersonByEmail(ctx, email)
	if err != nil {
		return err
	}
	e.note("Gave %s the login %s at %s", email, name, site.Name)
	if err := e.tx.SaveLogin(ctx, models.SiteLogin{PersonID: person.ID, SiteID: site.ID, Name: name, Source: source}); err != nil {
		return err
	}
	return e.tx.WakeSiteDuty(ctx, site, models.DutyReserve, e.tx.Now)
}

func (e *edit) removeLogin(ctx context.Context, site *models.Site, login models.SiteLogin) error {
	e.note("Took the login %s at %s from %s", login.Name, site.Name, login.Person.Label())
	if err := e.tx.DeleteLogin(ctx, login.PersonID, site.ID); err != nil {
		return err
	}
	return e.tx.WakeSiteDuty(ctx, site, models.DutyReserve, e.tx.Now)
}

// Logins lists a site's for its operators. Anyone else gets their own, if they have one.
func (s *Service) Logins(ctx context.Context, actor models.Actor, site models.ID) ([]models.SiteLogin, error) {
	if err := actor.Allow(true); err != nil {
		return nil, err
	}
	logins, err := s.store.LoginsAt(ctx, site)
	return slices.DeleteFunc(logins, func(l models.SiteLogin) bool { return l.PersonID != actor.ID && !actor.Operates(site) }), err
}

// SetLogin gives the person with an address a login at a site, in place of any that they had.
func (s *Service) SetLogin(ctx context.Context, actor models.Actor, siteName, email, name string) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit, c checker, site *models.Site) error {
		email, name = parsed(c.in("email"), email, models.ParseEmail), parsed(c.in("login"), strings.TrimSpace(name), models.ParseLogin)
		if !site.Driver.Reserves() {
			return models.Conflictf("%s has no logins, which are for Slurm sites", site.Name)
		}
		if err := c.err(); err != nil {
			return err
		}
		if err := e.tx.LockPeople(ctx); err != nil {
			return err
		}
		return e.putLogin(ctx, site, email, name, models.SourceInvitation)
	})
}

// RemoveLogin takes a person's away. One from a claim comes back at the next sign-in.
func (s *Service) RemoveLogin(ctx context.Context, actor models.Actor, siteName string, person models.ID) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit, _ checker, site *models.Site) error {
		logins, err := e.tx.LoginsAt(ctx, site.ID)
		if i := slices.IndexFunc(logins, func(l models.SiteLogin) bool { return l.PersonID == person }); i >= 0 {
			return e.removeLogin(ctx, site, logins[i])
		}
		return err
	})
}
