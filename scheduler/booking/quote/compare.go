package quote

import "github.com/berth-portal/berth/models"

// Earliest gives the first offer within the order's window or from its start, or else what is in the way.
func (q *Quoter) Earliest() (*models.Offer, string) {
	from, last := q.Starts()
	if !q.Flexible() {
		last = q.Horizon()
	}
	if offer, err := q.Search(from, last); err == nil {
		return &offer, ""
	}
	if shortages, _, _ := q.shortages(); len(shortages) > 0 {
		return nil, "not enough " + shortages[0].What
	}
	return nil, "it has no room"
}

// ForLater gives the order for offers that someone will think about before taking one.
// An urgent offer names no start, so it loses nothing by their thinking.
func (o *Order) ForLater() Order {
	later := *o
	if !o.Flexible() && !o.Urgent {
		later.putOff = offerStands
	}
	return later
}
