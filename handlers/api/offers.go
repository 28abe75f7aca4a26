package api

import (
	"context"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type offersInput struct {
	Compare bool `query:"compare" doc:"Sets the sites side by side, for any request."`
	RequestBody[wire.BookingRequest, models.Request]
}

func (a API) findOffers(ctx context.Context, actor models.Actor, in *offersInput) (*answer[wire.OfferList], error) {
	offers, err := a.Bookings.Offers(ctx, actor, in.model)
	var sites []models.SiteOffer
	if err == nil && (in.Compare || in.model.WeighsSites()) {
		sites, err = a.Bookings.Compare(ctx, actor, in.model)
	}
	return reply(offers, err, func(offers []models.Offer) wire.OfferList {
		return wire.OfferList{Offers: wire.Each(offers, wire.OfferOf), Sites: wire.Each(sites, wire.SiteOfferOf)}
	})
}
