package api

import (
	"context"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) mountBlocks(r router) {
	route(r, "GET /bookings/{id}/seats", "list-seats", "List what is booked inside a block: all of it for its owner, and otherwise yours", a.listSeats)
	route(r, "PUT /bookings/{id}/program", "set-program", "Replace the application and the set-up that a block's members get", a.setProgram)
}

func (a API) listSeats(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.List[wire.BookingAnswer]], error) {
	b, err := a.Bookings.Get(ctx, actor, id(in.ID))
	if err != nil {
		return nil, err
	}
	status, err := a.Blocks.Status(ctx, actor, b)
	if err != nil || status == nil {
		return replyList(nil, err, a.bookingOf)
	}
	return replyList(status.Seats, nil, a.bookingOf)
}

type programInput struct {
	ID    string       `path:"id"`
	Scope models.Reach `query:"scope" enum:"one,following,all" doc:"In a series: which occurrences."`
	Body  wire.Program
}

func (a API) setProgram(ctx context.Context, actor models.Actor, in *programInput) (*answer[wire.BookingAnswer], error) {
	err := a.Blocks.SetProgram(ctx, actor, id(in.ID), in.Scope, in.Body.Application, in.Body.Run())
	b, err := a.Bookings.GetAfter(ctx, actor, id(in.ID), err)
	return reply(b, err, a.bookingOf)
}
