package access

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// refreshLogins gives a person the login that a trusted claim names, at each site that trusts one.
// What an operator has set stands, and a claim never takes a login that is somebody else's.
func (s *Service) refreshLogins(ctx context.Context, tx *store.Store, person models.Person, identity models.Identity, outcome *Login) error {
	sites, err := tx.Sites(ctx)
	for _, site := range sites {
		if claim := site.Settings.Sessions.LoginClaim; claim != "" && err == nil {
			err = s.refreshLogin(ctx, tx, person, site, identity.Texts[claim], outcome)
		}
	}
	return err
}

func (s *Service) refreshLogin(ctx context.Context, tx *store.Store, person models.Person, site models.Site, claimed string, outcome *Login) error {
	logins, err := tx.LoginsAt(ctx, site.ID)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(logins, func(l models.SiteLogin) bool { return l.PersonID == person.ID })
	if own >= 0 && (logins[own].Source != models.SourceClaim || logins[own].Name == claimed) {
		return nil
	}
	_, unusable := models.ParseLogin(claimed)
	if unusable == nil && !slices.ContainsFunc(logins, func(l models.SiteLogin) bool { return l.Name == claimed }) {
		if err := tx.SaveLogin(ctx, models.SiteLogin{PersonID: person.ID, SiteID: site.ID, Name: claimed, Source: models.SourceClaim}); err != nil {
			return err
		}
		return s.log(ctx, tx, models.Actor{Person: person}, "Has the login %s at %s, from a claim", claimed, site.Name)
	}
	if claimed != "" {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("The login that your identity provider gives for %s cannot be used. Ask that site's operator to set yours.", site.Name))
	}
	return tx.DeleteLogin(ctx, person.ID, site.ID)
}
