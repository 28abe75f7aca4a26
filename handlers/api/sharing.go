package api

import (
	"context"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type sharingInput struct {
	ID   string `path:"id"`
	Body wire.SharingChange
}

func (a API) shareBooking(ctx context.Context, actor models.Actor, in *sharingInput) (*answer[wire.BookingAnswer], error) {
	b, err := a.Sharing.ChangeSharing(ctx, actor, id(in.ID), models.SharingChange{
		Description: in.Body.Description, MeetingURL: in.Body.MeetingURL, CoOwners: in.Body.CoOwners, Attendees: in.Body.Attendees, Reach: in.Body.Scope,
	})
	return reply(b, err, a.bookingOf)
}

type handOverInput struct {
	ID   string `path:"id"`
	Body struct {
		To    string       `json:"to" doc:"A member of its community, by address. To accept, give your own."`
		Scope models.Reach `json:"scope,omitempty" enum:"one,following,all" doc:"In a series: which occurrences. Default: all."`
	}
}

func (a API) handOverBooking(ctx context.Context, actor models.Actor, in *handOverInput) (*answer[wire.BookingAnswer], error) {
	b, err := a.Sharing.HandOver(ctx, actor, id(in.ID), in.Body.To, in.Body.Scope)
	return reply(b, err, a.bookingOf)
}

func (a API) dropHandOver(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.BookingAnswer], error) {
	b, err := a.Sharing.DropHandOver(ctx, actor, id(in.ID))
	return reply(b, err, a.bookingOf)
}
