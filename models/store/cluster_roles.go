package store

import (
	"context"

	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
)

// MembersFrom gives the people who have roles in communities from some sources, each with those grants.
func (s *Store) MembersFrom(ctx context.Context, sources ...models.Source) ([]models.Member, error) {
	return s.holders(ctx, gorm.Expr("community_id IS NOT NULL AND source IN ?", sources))
}

// EndedRoles lists the addresses to which a federation file gives a role that a cluster's accounts have taken away.
func (s *Store) EndedRoles(ctx context.Context, scope models.Scope) ([]string, error) {
	return all[string](s.with(ctx).Raw("SELECT email FROM ended_roles WHERE community_id = ? AND role = ? ORDER BY email", scope.CommunityID, scope.Role))
}

// AddEndedRole adds one to those.
func (s *Store) AddEndedRole(ctx context.Context, scope models.Scope, email string) error {
	return s.write(ctx, "INSERT INTO ended_roles VALUES (?, ?, ?) ON CONFLICT DO NOTHING", scope.CommunityID, scope.Role, email)
}

// DeleteEndedRole lets the file give the role again.
func (s *Store) DeleteEndedRole(ctx context.Context, scope models.Scope, email string) error {
	return s.write(ctx, "DELETE FROM ended_roles WHERE community_id = ? AND role = ? AND email = ?", scope.CommunityID, scope.Role, email)
}
