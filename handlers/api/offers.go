package api

import (
	"context"
	"time"

	"github.com/berth-portal/berth/models"
)

type offer struct {
	Start       time.Time       `json:"start"`
	End         time.Time       `json:"end"`
	Cost        string          `json:"cost" doc:"In credits." example:"256"`
	Contract    string          `json:"contract,omitempty" doc:"The one that would pay."`
	Items       []costItem      `json:"items" nullable:"false" doc:"What the cost is made of. It is rounded once, so the items may differ from it by a millionth each."`
	Approvals   []string        `json:"approvals,omitempty" nullable:"false" doc:"Those whose approval the booking would wait for."`
	Parts       []partRequest   `json:"parts,omitempty"   nullable:"false" doc:"The parts, each with the site that it would get."`
	ToMove      int64           `json:"data_to_move" doc:"The bytes of datasets that would be fetched."`
	Moves       []move          `json:"transfers,omitempty" nullable:"false"`
	Securing    []securing      `json:"securing,omitempty" nullable:"false" doc:"When each Slurm site would secure it."`
	Displaces   *displaced      `json:"displaces,omitempty" doc:"The preemptible work that would be stopped for it."`
	Occurrences []occurrence    `json:"occurrences,omitempty" nullable:"false" doc:"Those of a series, whose cost is that of them all."`
	Differs     string          `json:"differs,omitempty" doc:"What this gives up." example:"3 hosts at north instead of 4"`
	Request     *bookingRequest `json:"request,omitempty" doc:"Books this offer, at no more than this cost."`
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
	Offers []offer     `json:"offers" nullable:"false"`
	Sites  []siteOffer `json:"sites,omitempty" nullable:"false" doc:"The earliest offer at each site, the first to finish first. Given with datasets, a splittable part, a policy or compare."`
}

type siteOffer struct {
	Site  string `json:"site"`
	Offer *offer `json:"offer,omitempty"`
	Why   string `json:"why,omitempty" doc:"Why it has none."`
}

func siteOfferOf(s *models.SiteOffer) siteOffer {
	if s.Offer == nil {
		return siteOffer{Site: s.Site, Why: s.Why}
	}
	return siteOffer{Site: s.Site, Offer: new(offerOf(s.Offer))}
}

// slotOf is an offer without its request.
func slotOf(o *models.Offer) offer {
	parts := each(o.Seating, func(s *models.Seating) partRequest { return partRequestOf(&s.Part) })
	return offer{
		Start: o.Start.UTC(), End: o.End.UTC(), Cost: o.Cost.String(), Contract: o.Payer, Parts: parts, Differs: o.Differs, Displaces: displacedBy(o), Occurrences: each(o.Occurrences, occurrenceOf),
		Items: itemsOf(o.Items, o.Length()), Approvals: models.Awaited(o.Approvals), Securing: each(o.Securing, securingOf),
		ToMove: int64(o.ToMove()), Moves: each(o.Moves, moveOf),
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

func offerOf(o *models.Offer) offer {
	slot := slotOf(o)
	slot.Request = requestOf(o.Request)
	return slot
}

type offersInput struct {
	Compare bool `query:"compare" doc:"Sets the sites side by side, for any request."`
	Body    bookingRequest
}

func (a API) findOffers(ctx context.Context, actor models.Actor, in *offersInput) (*answer[offerList], error) {
	offers, err := a.Bookings.Offers(ctx, actor, in.Body.read)
	var sites []models.SiteOffer
	if err == nil && (in.Compare || in.Body.read.WeighsSites()) {
		sites, err = a.Bookings.Compare(ctx, actor, in.Body.read)
	}
	return reply(offers, err, func(offers []models.Offer) offerList {
		return offerList{each(offers, offerOf), each(sites, siteOfferOf)}
	})
}
