package store

import (
	"cmp"
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// AddGrant gives a role, unless the person has it from that source already.
func (s *Store) AddGrant(ctx context.Context, grant models.Grant) error {
	return s.with(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&grant).Error
}

// ConfirmGrant stores anew what a grant rests on, and when it lapses.
func (s *Store) ConfirmGrant(ctx context.Context, grant models.Grant) error {
	return s.with(ctx).Exec("UPDATE grants SET basis = ?, lapses_at = ? WHERE id = ?", grant.Basis, grant.LapsesAt, grant.ID).Error
}

// HoldersOfLapsing gives the people who have grants that lapse by a time, each with those grants.
func (s *Store) HoldersOfLapsing(ctx context.Context, by models.Time) ([]models.Member, error) {
	return s.holders(ctx, gorm.Expr("lapses_at <> 0 AND lapses_at <= ?", by))
}

// DeleteGrant takes a role away.
func (s *Store) DeleteGrant(ctx context.Context, id models.ID) error {
	return s.with(ctx).Exec("DELETE FROM grants WHERE id = ?", id).Error
}

// GroupRules lists the roles that claims can give.
func (s *Store) GroupRules(ctx context.Context) ([]models.GroupRule, error) {
	return all[models.GroupRule](s.with(ctx).Order("id"))
}

// Members lists a community's members and admins, by address.
func (s *Store) Members(ctx context.Context, community models.ID) ([]models.Member, error) {
	return s.holders(ctx, gorm.Expr("community_id = ?", community))
}

// Member gives one of them.
func (s *Store) Member(ctx context.Context, community, person models.ID) (*models.Member, error) {
	found, err := s.holders(ctx, gorm.Expr("community_id = ? AND person_id = ?", community, person))
	if len(found) == 0 {
		return nil, cmp.Or(err, models.ErrNotFound)
	}
	return &found[0], err
}

// OperatorGrants lists the grants of operators and site operators, by address.
func (s *Store) OperatorGrants(ctx context.Context) ([]models.OperatorGrant, error) {
	holders, err := s.holders(ctx, gorm.Expr("community_id IS NULL"))
	if err != nil {
		return nil, err
	}
	sites, err := s.SiteNames(ctx)
	var appointments []models.OperatorGrant
	for _, holder := range holders {
		for _, g := range holder.Grants {
			named := models.NamedGrant{Grant: g, Site: sites[g.SiteID]}
			appointments = append(appointments, models.OperatorGrant{NamedGrant: named, Person: holder.Person})
		}
	}
	return appointments, err
}

// SiteNames gives each site's name, without the cost of reading its hosts.
func (s *Store) SiteNames(ctx context.Context) (map[models.ID]string, error) {
	sites, err := all[models.Site](s.with(ctx).Select("id", "name"))
	names := make(map[models.ID]string, len(sites))
	for _, site := range sites {
		names[site.ID] = site.Name
	}
	return names, err
}

// holders gives the people who have grants of some kind, each with those grants.
func (s *Store) holders(ctx context.Context, kind clause.Expr) ([]models.Member, error) {
	grants, err := all[models.Grant](s.with(ctx).Raw(`SELECT g.*, COALESCE(e.ends_at, 0) AS ends FROM grants g
		LEFT JOIN membership_ends e USING (person_id, community_id) WHERE ? ORDER BY g.id`, kind))
	if err != nil {
		return nil, err
	}
	byPerson := map[models.ID][]models.Grant{}
	for _, g := range grants {
		byPerson[g.PersonID] = append(byPerson[g.PersonID], g)
	}
	people, err := all[models.Person](s.with(ctx).Where("id IN (SELECT person_id FROM grants WHERE ?)", kind).Order("email, name, id"))
	members := make([]models.Member, len(people))
	for i, person := range people {
		members[i] = models.Member{Person: person, Grants: byPerson[person.ID]}
	}
	return members, err
}

// HasOperator reports whether anyone is one, or could become one by a group.
func (s *Store) HasOperator(ctx context.Context) (has bool, err error) {
	err = s.with(ctx).Raw("SELECT EXISTS (SELECT 1 FROM grants WHERE role = @role) OR EXISTS (SELECT 1 FROM group_rules WHERE role = @role)",
		map[string]any{"role": models.RoleOperator}).Row().Scan(&has)
	return has, err
}
