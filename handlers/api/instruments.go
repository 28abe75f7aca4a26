package api

import (
	"context"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) mountInstruments(r router) {
	route(r, "POST /bookings/{id}/check-in", "check-in", "Say that you have turned up at an instrument", a.checkIn)
	route(r, "GET /pools/{name}/trained", "list-trained", "List who is trained on an instrument", a.listTrained)
	route(r, "PUT /pools/{name}/trained/{email}", "put-trained", "Record someone as trained", a.putTrained)
	route(r, "DELETE /pools/{name}/trained/{email}", "remove-trained", "Take someone off the list of the trained", a.removeTrained, noContent)
}

func (a API) checkIn(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.BookingAnswer], error) {
	b, err := a.Bookings.GetAfter(ctx, actor, id(in.ID), a.Instruments.CheckIn(ctx, actor, id(in.ID)))
	return reply(b, err, a.bookingOf)
}

type poolInput struct {
	Name string `path:"name"`
}

func (a API) listTrained(ctx context.Context, actor models.Actor, in *poolInput) (*answer[wire.List[wire.Training]], error) {
	trained, err := a.Instruments.Trained(ctx, actor, in.Name)
	return replyList(trained, err, wire.TrainingOf)
}

type traineeInput struct {
	Name  string `path:"name"`
	Email string `path:"email"`
}

type trainingInput struct {
	Name  string `path:"name"`
	Email string `path:"email"`
	Body  *struct {
		Until *string `json:"until,omitempty" example:"2027-12-31" doc:"A time, or the last day on the instrument's clocks. Left out, it does not run out."`
	}
}

func (a API) putTrained(ctx context.Context, actor models.Actor, in *trainingInput) (*answer[wire.Training], error) {
	until := ""
	if in.Body != nil {
		until = wire.OrZero(in.Body.Until)
	}
	training, uncovered, err := a.Instruments.Train(ctx, actor, in.Name, in.Email, until)
	return reply(&training, err, func(t *models.Training) wire.Training {
		body := wire.TrainingOf(t)
		body.Uncovered = wire.Each(uncovered, func(b *models.Booking) string { return b.ID.String() })
		return body
	})
}

func (a API) removeTrained(ctx context.Context, actor models.Actor, in *traineeInput) (*struct{}, error) {
	_, err := a.Instruments.Untrain(ctx, actor, in.Name, in.Email)
	return new(struct{}), err
}
