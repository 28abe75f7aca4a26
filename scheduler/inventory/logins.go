package inventory

import (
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

// putLogins replaces what the file said before. What an operator or a claim gave to others stays.
func (e *edit) putLogins(ctx context.Context, site *models.Site, logins map[string]string) error {
	stored, err := e.tx.LoginsAt(ctx, site.ID)
	if err != nil {
		return err
	}
	logins = maps.Clone(logins)
	for _, login := range stored {
		switch name := logins[login.Person.Email]; {
		case login.Source != models.SourceFile:
		case name == login.Name:
			delete(logins, login.Person.Email)
		case name == "":
			if err := e.removeLogin(ctx, site, login); err != nil {
				return err
			}
		}
	}
	for _, email := range slices.Sorted(maps.Keys(logins)) {
		if err := e.putLogin(ctx, site, email, logins[email], models.SourceFile); err != nil {
			return err
		}
	}
	return nil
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

// RemoveLogin takes a person's away. One from the federation file or a claim comes back with those.
func (s *Service) RemoveLogin(ctx context.Context, actor models.Actor, siteName string, person models.ID) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit, _ checker, site *models.Site) error {
		logins, err := e.tx.LoginsAt(ctx, site.ID)
		if i := slices.IndexFunc(logins, func(l models.SiteLogin) bool { return l.PersonID == person }); i >= 0 {
			return e.removeLogin(ctx, site, logins[i])
		}
		return err
	})
}
