package api

import (
	"context"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) listEvents(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.List[wire.Event]], error) {
	events, err := a.Bookings.History(ctx, actor, id(in.ID))
	return replyList(events, err, wire.EventOf)
}

func (a API) listProcesses(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.List[wire.Process]], error) {
	processes, err := a.Sessions.Processes(ctx, actor, id(in.ID))
	return replyList(processes, err, wire.ProcessOf)
}
