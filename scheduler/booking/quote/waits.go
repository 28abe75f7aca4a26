package quote

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// IfAllWereFree gives the place that an empty calendar has for the order, at the price of the calendar as it is.
func (q *Quoter) IfAllWereFree() (offer models.Offer, err error) {
	o := q.Order
	o.MaxCost = nil
	empty, err := NewQuoter(plan.NewSnapshot(q.Snapshot.Inventory, nil), q.Now, o)
	if err != nil {
		return offer, err
	}
	if offer, err = empty.Find(); err != nil {
		return offer, err
	}
	fit, _ := empty.fit(offer.Start, offer.Start)
	return q.price(fit)
}
