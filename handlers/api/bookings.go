package api

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) bookingOf(b *models.Booking) wire.BookingAnswer { return wire.BookingOf(b, a.PublicURL) }

type createInput struct {
	Key string `header:"Idempotency-Key" doc:"Makes a retry safe: a repeat gives the first booking. Up to 255 bytes."`
	RequestBody[wire.BookingRequest, models.Request]
}

type createOutput struct {
	Location string `header:"Location"`
	Body     wire.BookingAnswer
}

func (a API) createBooking(ctx context.Context, actor models.Actor, in *createInput) (*createOutput, error) {
	b, err := a.Bookings.Book(ctx, actor, in.model, in.Key)
	if err != nil {
		return nil, err
	}
	return &createOutput{a.PublicURL + prefix + "/bookings/" + b.ID.String(), a.bookingOf(b)}, nil
}

type bookingInput struct {
	ID string `path:"id"`
}

// id gives none, which no booking has, for what cannot be read.
func id(text string) models.ID {
	id, _ := models.ParseID(text)
	return id
}

func (a API) getBooking(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.BookingAnswer], error) {
	b, err := a.Bookings.Get(ctx, actor, id(in.ID))
	return a.inFull(ctx, actor, b, err)
}

// inFull answers with a booking and all that runs in it.
func (a API) inFull(ctx context.Context, actor models.Actor, b *models.Booking, err error) (*answer[wire.BookingAnswer], error) {
	if err != nil {
		return nil, err
	}
	if err := a.Bookings.MarkRisks(ctx, actor, b); err != nil {
		return nil, err
	}
	machines, err := a.Bookings.Machines(ctx, actor, b)
	if err != nil {
		return nil, err
	}
	forecast, err := a.Queues.Forecast(ctx, actor, b)
	if err != nil {
		return nil, err
	}
	supplies, err := a.Datasets.Deliveries(ctx, actor, b)
	if err != nil {
		return nil, err
	}
	neighbours, err := a.Bookings.Neighbours(ctx, actor, b)
	if err != nil {
		return nil, err
	}
	session, err := a.Sessions.Session(ctx, actor, b)
	return reply(b, err, func(b *models.Booking) wire.BookingAnswer {
		answer := a.bookingOf(b)
		answer.Data = wire.Each(supplies, wire.SupplyOf)
		for _, m := range machines {
			of := &answer.Parts[m.Part]
			of.Machines = append(of.Machines, wire.MachineOf(&m))
		}
		answer.After, answer.AfterAny = models.DependencyNumbers(wire.Each(neighbours.Before, func(n *models.Neighbour) models.Dependency {
			return models.Dependency{AfterID: n.ID, AnyEnd: n.AnyEnd}
		}))
		if forecast != nil {
			answer.Queue.SetForecast(forecast)
		}
		if session != nil {
			answer.Workers, answer.Connect = &wire.Workers{Total: session.Workers, Ready: session.Ready}, session.Connect
			answer.Links = session.Links
		}
		return answer
	})
}

type resizeInput struct {
	ID   string `path:"id"`
	Body struct {
		Total int `json:"total" minimum:"1" doc:"How many workers it should have."`
	}
}

func (a API) resizeBooking(ctx context.Context, actor models.Actor, in *resizeInput) (*answer[wire.BookingAnswer], error) {
	b, err := a.Bookings.Resize(ctx, actor, id(in.ID), in.Body.Total)
	return a.inFull(ctx, actor, b, err)
}

type amendInput struct {
	ID string `path:"id"`
	DryRunQuery
	RequestBody[wire.Change, models.Amendment]
}

func (a API) amendBooking(ctx context.Context, actor models.Actor, in *amendInput) (amended *answer[wire.BookingAnswer], err error) {
	if in.DryRun {
		amended, err = a.previewAmendment(ctx, actor, in)
	} else {
		b, failure := a.Bookings.Amend(ctx, actor, id(in.ID), in.model)
		amended, err = a.inFull(ctx, actor, b, failure)
	}
	if refusal, ok := errors.AsType[*models.Refusal](err); ok {
		return nil, refusedChange(refusal)
	}
	return amended, err
}

func (a API) previewAmendment(ctx context.Context, actor models.Actor, in *amendInput) (*answer[wire.BookingAnswer], error) {
	offer, err := a.Bookings.Preview(ctx, actor, id(in.ID), in.model)
	if err != nil {
		return nil, err
	}
	unchanged, err := a.getBooking(ctx, actor, &bookingInput{in.ID})
	if err == nil {
		unchanged.Body.WouldBe = new(wire.OfferOf(offer))
	}
	return unchanged, err
}

type cancelInput struct {
	ID     string       `path:"id"`
	Scope  models.Reach `query:"scope" enum:"one,following,all" doc:"In a series: which occurrences."`
	Reason string       `query:"reason" doc:"Its owner is told this. A site's operator must give one."`
	DryRunQuery
}

func (a API) cancelBooking(ctx context.Context, actor models.Actor, in *cancelInput) (*answer[wire.BookingAnswer], error) {
	if in.DryRun {
		going, err := a.Bookings.PreviewCancel(ctx, actor, id(in.ID), in.Scope)
		if err != nil {
			return nil, err
		}
		unchanged, err := a.getBooking(ctx, actor, &bookingInput{in.ID})
		if err == nil {
			unchanged.Body.WouldCancel = wire.CancellationOf(going)
		}
		return unchanged, err
	}
	b, err := a.Bookings.CancelBecause(ctx, actor, id(in.ID), in.Scope, in.Reason)
	if in.Scope.Several() {
		return a.inFull(ctx, actor, b, err)
	}
	return reply(b, err, a.bookingOf)
}
