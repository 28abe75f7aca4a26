package sites

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// LoginSpec is a login as the federation file has it.
type LoginSpec struct {
	Login string `yaml:"login"`
}

// PutLogin gives the person with an address a login at a site.
func PutLogin(ctx context.Context, e *edit.Edit, site *models.Site, email, name string, source models.Source) error {
	defer e.About(&site.ID)()
	person, err := e.Tx.PersonByEmail(ctx, email)
	if err != nil {
		return err
	}
	e.Note("Gave %s the login %s at %s", email, name, site.Name)
	if err := e.Tx.SaveLogin(ctx, models.SiteLogin{PersonID: person.ID, SiteID: site.ID, Name: name, Source: source}); err != nil {
		return err
	}
	return e.Tx.WakeSiteDuty(ctx, site, models.DutyReserve, e.Tx.Now)
}

// DeleteLogin takes a login away, and has the site's reservations follow.
func DeleteLogin(ctx context.Context, e *edit.Edit, site *models.Site, login models.SiteLogin) error {
	defer e.About(&site.ID)()
	e.Note("Took the login %s at %s from %s", login.Name, site.Name, login.Person.Label())
	if err := e.Tx.DeleteLogin(ctx, login.PersonID, site.ID); err != nil {
		return err
	}
	return e.Tx.WakeSiteDuty(ctx, site, models.DutyReserve, e.Tx.Now)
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
	return s.writeAt(ctx, actor, siteName, func(e *edit.Edit, c check.Checker, site *models.Site) error {
		email, name = check.Parse(c.In("email"), email, models.ParseEmail), check.Parse(c.In("login"), strings.TrimSpace(name), models.ParseLogin)
		if !site.Driver.NeedsLogin() {
			return models.Conflictf("%s has no logins, which are for Slurm sites", site.Name)
		}
		if err := c.Err(); err != nil {
			return err
		}
		return PutLogin(ctx, e, site, email, name, models.SourceInvitation)
	})
}

// RemoveLogin takes a person's away. One from a claim comes back at the next sign-in.
func (s *Service) RemoveLogin(ctx context.Context, actor models.Actor, siteName string, person models.ID) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit.Edit, _ check.Checker, site *models.Site) error {
		logins, err := e.Tx.LoginsAt(ctx, site.ID)
		if i := slices.IndexFunc(logins, func(l models.SiteLogin) bool { return l.PersonID == person }); i >= 0 {
			return DeleteLogin(ctx, e, site, logins[i])
		}
		return err
	})
}
