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
	me := wire.Me{
		Name: actor.Name, Email: actor.Email, TimeZone: actor.TimeZone, Roles: wire.Each(roles, wire.RoleOf),
		ReadOnly: actor.Proof.ReadOnly, Unit: cmp.Or(a.Statements.Unit(), "credits"),
	}
	// The feed has all their communities' bookings, and would outlast the token.
	if actor.Proof.TokenScope == (models.TokenScope{}) {
		feed, err := a.Feeds.Follow(ctx, actor, models.PersonFeed, "")
		if err != nil {
			return nil, err
		}
		me.FeedURL = feed.URL(a.PublicURL)
	}
	return &answer[wire.Me]{me}, nil
}
