package inventory

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
)

// AddCommunity adds a community with no members and no contract.
func (s *Service) AddCommunity(ctx context.Context, actor models.Actor, spec CommunitySpec) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.IsOperator(), func(e *edit, c checker) error {
		community := spec.check(c)
		if err := e.checkNewName(ctx, c, "community", community.Name); err != nil {
			return err
		}
		if err := c.err(); err != nil {
			return err
		}
		return e.putCommunity(ctx, &community)
	})
}

// EditCommunity changes the community that the spec names.
func (s *Service) EditCommunity(ctx context.Context, actor models.Actor, spec CommunitySpec) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.IsOperator(), func(e *edit, c checker) error {
		if _, err := e.communityNamed(ctx, spec.Name); err != nil {
			return err
		}
		community := spec.check(c)
		if err := c.err(); err != nil {
			return err
		}
		return e.putCommunity(ctx, &community)
	})
}

// communityNamed spares the database what could be no name, and might not be text.
func (e *edit) communityNamed(ctx context.Context, name string) (*models.Community, error) {
	if !plainName.MatchString(name) {
		return nil, models.ErrNotFound
	}
	return e.tx.CommunityNamed(ctx, name)
}

// storedCommunity gives nil if there is none of that name.
func (e *edit) storedCommunity(ctx context.Context, name string) (*models.Community, error) {
	community, err := e.communityNamed(ctx, name)
	if errors.Is(err, models.ErrNotFound) {
		return nil, nil
	}
	return community, err
}
