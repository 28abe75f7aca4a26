package api

import (
	"context"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type fetch struct {
	ID       string `json:"id"`
	Image    string `json:"image"`
	Source   string `json:"source" doc:"An address, or a machine."`
	Bytes    int64  `json:"bytes" doc:"Zero until it is known."`
	Received int64  `json:"received"`
	Error    string `json:"error,omitempty" doc:"Why it has failed. One that succeeds leaves the list."`
}

// Version changes when it fails, but not with its progress.
func (f fetch) Version() any { return []string{f.ID, f.Error} }

func fetchOf(f *models.Fetch) fetch {
	return fetch{f.ID.String(), f.Image, f.Address, int64(f.Size), int64(f.Received), f.Error}
}

type saveInput struct {
	ID   string `path:"id"`
	Body struct {
		Image   string `json:"image" doc:"A new name, or an image of yours to add a version to. All the booking's community can boot it."`
		Machine int    `json:"machine,omitempty" default:"1" doc:"Counted from 1, through all the parts."`
	}
}

func (a API) saveMachine(ctx context.Context, actor models.Actor, in *saveInput) (*answer[fetch], error) {
	b, err := a.Bookings.Get(ctx, actor, id(in.ID))
	if err != nil {
		return nil, err
	}
	asked, err := a.Images.AskSave(ctx, actor, b, in.Body.Machine, in.Body.Image)
	return reply(asked, err, fetchOf)
}

func (a API) listFetches(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[fetch]], error) {
	fetches, err := a.Images.Fetches(ctx, actor)
	return replyList(fetches, err, fetchOf)
}

type fetchInput struct {
	ID string `path:"id"`
}

func (a API) getFetch(ctx context.Context, actor models.Actor, in *fetchInput) (*answer[fetch], error) {
	found, err := a.Images.FindFetch(ctx, actor, id(in.ID))
	return reply(found, err, fetchOf)
}

func (a API) dropFetch(ctx context.Context, actor models.Actor, in *fetchInput) (*struct{}, error) {
	return new(struct{}), a.Images.DropFetch(ctx, actor, id(in.ID))
}
