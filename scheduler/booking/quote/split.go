package quote

import (
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

func splits(part models.Part) bool { return part.Splittable && part.Site == "" }

// oneSite reports whether the order is sure to have all its hosts at one site.
func (o *Order) oneSite() bool { return len(o.Parts) == 1 && !splits(o.Parts[0]) }

// admitSplitting refuses to split what must stay together.
func (g gate) admitSplitting(invalid *models.Invalid) {
	for i, part := range g.Parts {
		switch r := g.recipe; {
		case !splits(part):
		case part.OneSubnet:
			invalid.Add(fmt.Sprintf("parts[%d].splittable", i), "a part on one subnet cannot span sites; leave one of the two out")
		case r.OnePart || r.OneHost || r.Together && r.HasMaster():
			invalid.Add(fmt.Sprintf("parts[%d].splittable", i), "%s runs within one part, which cannot span sites; leave this out", g.Application)
		}
	}
}

// seat gives the edit for an offer on a calendar, with its parts divided just as they were offered.
func (q *Quoter) seat(snapshot *plan.Snapshot, offer models.Offer) (edit models.Edit, err error) {
	demand := q.demand
	if len(offer.Parts) > len(q.Parts) {
		divided := q.gate
		divided.Parts = slices.Clone(offer.Parts)
		if demand, err = divided.resolve(); err != nil {
			return edit, err
		}
	}
	if offer.Victims != nil {
		demand = demand.At(offer.Seating) // They may have left more room than was counted on, and at another site.
	}
	_, edit, placed := snapshot.Place(demand.Whole(), offer.Start)
	if !placed {
		return edit, ErrNoRoom
	}
	return edit, nil
}
