package handlers

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// maxCompared bounds the contracts on which one slot is priced.
const maxCompared = 6

// addTerms gives the form the member's headroom, and the first slot's price on each of their contracts.
func (p BookingPages) addTerms(ctx context.Context, actor models.Actor, view *views.Book, f *requestForm) (err error) {
	chosen := view.Chosen()
	if chosen == nil {
		return nil
	}
	for _, community := range view.Choices.Communities {
		if community.ID == chosen.CommunityID {
			if view.Allowances, err = p.Bookings.Allowances(ctx, actor, community); err != nil {
				return err
			}
		}
	}
	if len(view.Contracts) == 1 {
		return nil
	}
	// What only the chosen contract rules out, such as urgency, another may allow.
	ruledOut := len(f.Invalid) == 1 && f.Invalid.For("contract") != ""
	for _, contract := range view.Contracts[:min(len(view.Contracts), maxCompared)] {
		choice := views.ContractChoice{Contract: contract}
		if offered := len(view.Offers) > 0 && !view.Refused; offered || view.Refused || ruledOut {
			req := f.request
			if offered {
				req = view.Offers[0].Request
			}
			req.Community, req.Contract, req.MaxCost = "", contract.Name, nil
			if err := p.priceOn(ctx, actor, req, &choice); err != nil {
				return err
			}
			if choice.Offer != nil && offered && view.Offers[0].Fields.Has(soonestField) {
				choice.Offer.Fields[soonestField] = view.Offers[0].Fields[soonestField]
			}
		}
		view.ContractChoices = append(view.ContractChoices, choice)
	}
	return nil
}

func (p BookingPages) priceOn(ctx context.Context, actor models.Actor, req models.Request, choice *views.ContractChoice) error {
	offers, err := p.offers(ctx, actor, req)
	if invalid, ok := errors.AsType[models.Invalid](err); ok {
		choice.Why = invalid[0].Message
	} else if refusal, ok := errors.AsType[*models.Refusal](err); ok && len(refusal.Shortages) > 0 {
		choice.Why = "not enough " + refusal.Shortages[0].What
	} else if err == nil {
		choice.Offer = &offerFormsOf(offers[:1])[0]
	} else if !ok && !errors.Is(err, models.ErrForbidden) {
		return err
	}
	return nil
}
