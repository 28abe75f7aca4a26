package api

import (
	"context"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type linkInput struct {
	ID   string `path:"id"`
	Name string `path:"name" doc:"One of the booking's links."`
}

func (a API) openLink(ctx context.Context, actor models.Actor, in *linkInput) (*answer[wire.Ticket], error) {
	address, err := a.Links.Ticket(ctx, actor, id(in.ID), in.Name)
	return reply(address, err, func(address string) wire.Ticket { return wire.Ticket{URL: address} })
}
