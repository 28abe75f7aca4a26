package api

import (
	"context"
	"time"

	"github.com/berth-portal/berth/models"
)

type offer struct {
	Start     time.Time       `json:"start"`
	End       time.Time       `json:"end"`
	Cost      string          `json:"cost" doc:"In credits." example:"256"`
	Items     []costItem      `json:"items" nullable:"false" doc:"What the cost is made of. It is rounded once, so the items may differ from it by a millionth each."`
	Approvals []string        `json:"approvals,omitempty" nullable:"false" doc:"Those whose approval the booking would wait for."`
	Parts     []partRequest   `json:"parts,omitempty"   nullable:"false" doc:"The parts, each with the site that it would get."`
	Securing  []securing      `json:"securing,omitempty" nullable:"false" doc:"When each Slurm site would secure it."`
	Displaces *displaced      `json:"displaces,omitempty" doc:"The preemptible work that would be stopped for it."`
	Differs   string          `json:"differs,omitempty" doc:"What this gives up." example:"3 hosts at north instead of 4"`
	Request   *bookingRequest `json:"request,omitempty" doc:"Books this offer, at no more than this cost."`
}

type displaced struct {
	Bookings        int   `json:"bookings"`
	Cores           int   `json:"cores"`
	LostCoreSeconds int64 `json:"lost_core_seconds" doc:"Their work since they last reported a checkpoint."`
}

func displacedBy(o *models.Offer) *displaced {
	if o.Victims == nil {
		return nil
	}
	cores, lost := o.Displaced()
	return &displaced{len(o.Victims), cores, lost}
}

type offerList struct {
	Offers []offer `json:"offers" nullable:"false"`
}

// slotOf is an offer without its request.
func slotOf(o *models.Offer) offer {
	parts := each(o.Seating, func(s *models.Seating) partRequest { return partRequestOf(&s.Part) })
	return offer{
		Start: o.Start.UTC(), End: o.End.UTC(), Cost: o.Cost.String(), Parts: parts, Differs: o.Differs, Displaces: displacedBy(o),
		Items: itemsOf(o.Items, o.Length()), Approvals: awaited(o.Approvals), Securing: each(o.Securing, securingOf),
	}
}

type costItem struct {
	What  string `json:"what" example:"core"`
	Units int    `json:"units"`
	Cost  string `json:"cost" doc:"In credits; negative for a discount."`
}

func itemsOf(items []models.CostItem, length models.Seconds) []costItem {
	return each(items, func(item *models.CostItem) costItem {
		return costItem{item.What, item.Units, item.Amount(length).String()}
	})
}

func awaited(approvals []models.Approval) (from []string) {
	for _, a := range approvals {
		if a.GivenBy == "" {
			from = append(from, a.From)
		}
	}
	return from
}

func offerOf(o *models.Offer) offer {
	slot := slotOf(o)
	slot.Request = requestOf(o.Request)
	return slot
}

func (a API) findOffers(ctx context.Context, actor models.Actor, in *struct{ Body bookingRequest }) (*answer[offerList], error) {
	offers, err := a.Bookings.Offers(ctx, actor, in.Body.read)
	return reply(offers, err, func(offers []models.Offer) offerList { return offerList{each(offers, offerOf)} })
}
