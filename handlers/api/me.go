package api

import (
	"cmp"
	"context"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) getMe(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.Me], error) {
	roles, err := a.Access.Roles(ctx, actor)
	if err != nil {
		return nil, err
	}
	feed, err := a.Feeds.Follow(ctx, actor, models.PersonFeed, "")
	if err != nil {
		return nil, err
	}
	return &answer[wire.Me]{wire.Me{
		Name: actor.Name, Email: actor.Email, TimeZone: actor.TimeZone, Roles: wire.Each(roles, wire.RoleOf), FeedURL: feed.URL(a.PublicURL),
		Unit: cmp.Or(a.Statements.Unit(), "credits"),
	}}, nil
}
