// Package auth says who a request is from. It runs the OIDC code flow and keeps
// the login cookie. It knows no roles and draws no pages.
package auth

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

type actorKey struct{}

// Actor gives who the request is from: the zero Actor for a stranger.
func Actor(ctx context.Context) models.Actor {
	actor, _ := ctx.Value(actorKey{}).(models.Actor)
	return actor
}

// WithActor marks a request's context as coming from the actor.
func WithActor(ctx context.Context, actor models.Actor) context.Context {
	return context.WithValue(calendar.For(ctx, actor.ID), actorKey{}, actor)
}
