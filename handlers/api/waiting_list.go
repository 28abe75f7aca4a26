package api

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) joinWaitingList(ctx context.Context, actor models.Actor, in *RequestBody[wire.WaitRequest, models.Wait]) (*answer[wire.WaitAnswer], error) {
	w, err := a.Waitlist.Wait(ctx, actor, in.model)
	return reply(w, err, wire.WaitOf)
}

func (a API) listWaits(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.WaitList], error) {
	waits, err := a.Waitlist.Waits(ctx, actor)
	return reply(waits, err, func(waits []models.Wait) wire.WaitList { return wire.WaitList{Items: wire.Each(waits, wire.WaitOf)} })
}

func (a API) getWait(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.WaitAnswer], error) {
	waits, err := a.Waitlist.Waits(ctx, actor)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(waits, func(w models.Wait) bool { return w.ID == id(in.ID) })
	if i < 0 {
		return nil, models.ErrNotFound
	}
	return reply(&waits[i], nil, wire.WaitOf)
}

func (a API) bookWait(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.BookingAnswer], error) {
	b, err := a.Waitlist.BookWait(ctx, actor, id(in.ID))
	return reply(b, err, a.bookingOf)
}

func (a API) withdrawWait(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.WaitAnswer], error) {
	w, err := a.Waitlist.WithdrawWait(ctx, actor, id(in.ID))
	return reply(w, err, wire.WaitOf)
}
