package access

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// OperatorGrants lists the operators and site operators, and the sites that can have one.
func (s *Service) OperatorGrants(ctx context.Context, actor models.Actor) (appointments []models.OperatorGrant, sites []string, err error) {
	if err := permit(actor, actor.IsOperator()); err != nil {
		return nil, nil, err
	}
	names, err := s.store.SiteNames(ctx)
	if err != nil {
		return nil, nil, err
	}
	appointments, err = s.store.OperatorGrants(ctx)
	return appointments, slices.Sorted(maps.Values(names)), err
}

// Appoint makes whoever has an address an operator, or the site operator of one site.
func (s *Service) Appoint(ctx context.Context, actor models.Actor, email string, role models.Role, site string) error {
	if err := permit(actor, actor.IsOperator()); err != nil {
		return err
	}
	sites, err := s.store.SiteNames(ctx)
	if err != nil {
		return err
	}
	scope := models.Scope{Role: role}
	for id, name := range sites {
		if name == site {
			scope.SiteID = id
		}
	}
	invalid := checkInvitation(email, role, models.RoleSiteOperator, models.RoleOperator)
	switch {
	case role == models.RoleSiteOperator && scope.SiteID == 0:
		invalid.Add("site", "choose the site that they will operate")
	case role == models.RoleOperator && site != "":
		invalid.Add("site", "an operator runs every site: choose none, or the role of site operator")
	}
	if err := invalid.Err(); err != nil {
		return err
	}
	return s.write(ctx, func(tx *store.Store) error {
		person, err := tx.PersonByEmail(ctx, email)
		if err != nil {
			return err
		}
		if err := tx.AddGrant(ctx, models.Grant{PersonID: person.ID, Scope: scope, Source: models.SourceInvitation}); err != nil {
			return err
		}
		return s.log(ctx, tx, actor, "Made %s %s", person.Email, title(site))
	})
}

// Dismiss takes away an operator's or a site operator's grant.
func (s *Service) Dismiss(ctx context.Context, actor models.Actor, grant models.ID) error {
	if err := permit(actor, actor.IsOperator()); err != nil {
		return err
	}
	return s.write(ctx, func(tx *store.Store) error {
		appointments, err := tx.OperatorGrants(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(appointments, func(a models.OperatorGrant) bool { return a.ID == grant })
		if i < 0 {
			return models.ErrNotFound
		}
		leaving := appointments[i]
		if leaving.Source != models.SourceInvitation {
			return changeAtSource(leaving.Person, leaving.Source)
		}
		another := func(a models.OperatorGrant) bool {
			return a.ID != grant && a.Role == models.RoleOperator && !a.Person.Suspended && !a.Lapsed(s.now())
		}
		if leaving.Role == models.RoleOperator && !slices.ContainsFunc(appointments, another) {
			return models.Conflict("the portal would be left with no operator: make someone else one first")
		}
		if err := tx.DeleteGrant(ctx, grant); err != nil {
			return err
		}
		news := "You are no longer " + title(leaving.Site) + ", since " + actor.Label() + " has taken the role away."
		if err := s.tellOfRole(ctx, tx, actor, leaving.Person, "Role ended: "+title(leaving.Site), news); err != nil {
			return err
		}
		return s.log(ctx, tx, actor, "%s is no longer %s", leaving.Person.Label(), title(leaving.Site))
	})
}

func title(site string) string {
	if site == "" {
		return "an operator"
	}
	return "a site operator of " + site
}
