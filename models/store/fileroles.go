package store

import (
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
)

func inScope(scope models.Scope) any {
	return gorm.Expr("role = ? AND COALESCE(community_id, 0) = ? AND COALESCE(site_id, 0) = ?",
		scope.Role, int64(scope.CommunityID), int64(scope.SiteID))
}

// ReplaceGrants makes the people with those addresses the only ones to whom the federation file gives a role,
// and names those who gained and lost it. Someone whose address has changed is still known by the one that gave it.
func (s *Store) ReplaceGrants(ctx context.Context, scope models.Scope, emails []string) (gained []string, lost []models.Person, err error) {
	holders, err := s.holders(ctx, gorm.Expr("? AND source = ?", inScope(scope), models.SourceFile))
	if err != nil {
		return nil, nil, err
	}
	listed, held := make(map[string]bool, len(emails)), map[string]bool{}
	for _, email := range emails {
		listed[email] = true
	}
	for _, holder := range holders {
		switch grant := holder.Grants[0]; {
		case listed[grant.Basis]:
			held[grant.Basis] = true
		case listed[holder.Email]:
			grant.Basis = holder.Email
			err = s.ConfirmGrant(ctx, grant)
		default:
			lost = append(lost, holder.Person)
			err = s.DeleteGrant(ctx, grant.ID)
		}
		if err != nil {
			return nil, nil, err
		}
		held[holder.Email] = true
	}
	for _, email := range emails {
		if held[email] {
			continue
		}
		person, err := s.PersonByEmail(ctx, email)
		if err != nil {
			return nil, nil, err
		}
		if err := s.AddGrant(ctx, models.Grant{PersonID: person.ID, Scope: scope, Source: models.SourceFile, Basis: email}); err != nil {
			return nil, nil, err
		}
		gained, held[email] = append(gained, email), true
	}
	return gained, lost, nil
}

// KeepGroupGrants takes a role from those whom none of some groups is known to have given it, and gives them.
func (s *Store) KeepGroupGrants(ctx context.Context, scope models.Scope, groups []string) (lost []models.Person, err error) {
	holders, err := s.holders(ctx, gorm.Expr("? AND source = ?", inScope(scope), models.SourceClaim))
	if err != nil {
		return nil, err
	}
	for _, holder := range holders {
		grant := holder.Grants[0]
		if slices.ContainsFunc(strings.Split(grant.Basis, "\n"), func(group string) bool { return slices.Contains(groups, group) }) {
			continue
		}
		if err := s.DeleteGrant(ctx, grant.ID); err != nil {
			return nil, err
		}
		lost = append(lost, holder.Person)
	}
	return lost, nil
}

// ReplaceGroupRules makes those the only groups that give a role, and names the ones that came and went.
func (s *Store) ReplaceGroupRules(ctx context.Context, scope models.Scope, groups []string) (gained, lost []string, err error) {
	rules, err := all[models.GroupRule](s.with(ctx).Where(inScope(scope)).Order("group_name"))
	if err != nil {
		return nil, nil, err
	}
	wanted := make(map[string]bool, len(groups))
	for _, group := range groups {
		wanted[group] = true
	}
	for _, rule := range rules {
		if wanted[rule.Group] {
			delete(wanted, rule.Group)
			continue
		}
		if err := s.with(ctx).Delete(&rule).Error; err != nil {
			return nil, nil, err
		}
		lost = append(lost, rule.Group)
	}
	for _, group := range groups {
		if !wanted[group] {
			continue
		}
		if err := s.with(ctx).Create(&models.GroupRule{Group: group, Scope: scope}).Error; err != nil {
			return nil, nil, err
		}
		gained, wanted[group] = append(gained, group), false
	}
	return gained, lost, nil
}

// HoldersOf gives everyone who has a role, with the grants that give it.
func (s *Store) HoldersOf(ctx context.Context, scope models.Scope) ([]models.Member, error) {
	return s.holders(ctx, gorm.Expr("?", inScope(scope)))
}
