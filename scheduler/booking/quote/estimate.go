package quote

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Estimate gives the place that an empty calendar has for a request, at the price of the calendar as it is.
// The offer's request has the name and the contract that the booking would have.
func Estimate(ctx context.Context, view View, actor models.Actor, req models.Request) (models.Offer, error) {
	q, err := quoterFor(ctx, view, actor, req)
	if err != nil {
		return models.Offer{}, err
	}
	o := q.Order
	o.MaxCost = nil
	empty, err := newQuoter(plan.NewSnapshot(q.snapshot.Inventory, nil), q.now, o)
	if err != nil {
		return models.Offer{}, err
	}
	offer, err := empty.find()
	if err != nil {
		return offer, err
	}
	fit, _ := empty.fit(offer.Start, offer.Start)
	offer, err = q.price(fit)
	offer.Request.Name, offer.Request.Contract = q.name(), q.contract.Name
	return offer, err
}
