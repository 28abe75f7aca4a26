package quote

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// reorder gives the order that would replace a booking, bound by what it depends on and by what depends on it.
func reorder(ctx context.Context, view View, b *models.Booking) (Order, error) {
	o, err := orderOf(ctx, view, b)
	if err != nil {
		return o, err
	}
	err = o.keepInOrder(ctx, view, b)
	return o, err
}

// orderOf is reorder without those bounds.
func orderOf(ctx context.Context, view View, b *models.Booking) (Order, error) {
	o, err := orderOutside(ctx, view, b)
	if err != nil {
		return o, err
	}
	err = o.enter(ctx, view)
	return o, err
}

// orderOutside is orderOf without the block that it may be inside.
func orderOutside(ctx context.Context, view View, b *models.Booking) (Order, error) {
	community, err := view.Community(ctx, b.CommunityID)
	if err != nil {
		return Order{}, err
	}
	contract, err := view.Contract(ctx, b.ContractID)
	if err != nil {
		return Order{}, err
	}
	t, err := termsOf(ctx, view, asSeenBy(b, contract), b.OwnerID)
	if err != nil {
		return Order{}, err
	}
	o := Order{Request: b.Again(), terms: t, community: *community, owner: b.OwnerID, changing: b}
	if err := o.readTraining(ctx, view); err != nil {
		return o, err
	}
	err = o.readClusters(ctx, view)
	return o, err
}

// asSeenBy gives a booking's contract at the prices agreed, with the booking's own cost to spend again.
func asSeenBy(b *models.Booking, stored *models.Contract) *models.Contract {
	contract := *stored
	contract.Prices = b.Prices
	contract.Committed -= b.Cost
	if free := contract.Free(); free != nil && *free < b.Cost {
		// The budget was lowered. What is already committed stays the booking's.
		contract.Committed -= b.Cost - *free
	}
	return &contract
}
