package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// Offer is models.Offer.
type Offer struct {
	Start        time.Time       `json:"start"`
	End          time.Time       `json:"end"`
	Cost         string          `json:"cost" doc:"In credits." example:"256"`
	Contract     string          `json:"contract,omitempty" doc:"The one that would pay."`
	Items        []CostItem      `json:"items" nullable:"false" doc:"What the cost is made of. It is rounded once, so the items may differ from it by a millionth each."`
	Approvals    []string        `json:"approvals,omitempty" nullable:"false" doc:"Those whose approval the booking would wait for."`
	Parts        []PartRequest   `json:"parts,omitempty"   nullable:"false" doc:"The parts, each with the site that it would get."`
	ToMove       int64           `json:"data_to_move" doc:"The bytes of datasets that would be fetched."`
	Moves        []Move          `json:"transfers,omitempty" nullable:"false"`
	Securing     []Securing      `json:"securing,omitempty" nullable:"false" doc:"When each Slurm site would secure it."`
	Displaces    *Displaced      `json:"displaces,omitempty" doc:"The preemptible work that would be stopped for it."`
	Postpones    int             `json:"postpones,omitempty" doc:"How many flexible bookings would move later in their windows, to make room for it."`
	MayMoveLater bool            `json:"may_move_later,omitempty" doc:"It has a window's discount, and so may itself be moved later, until a day before its start."`
	Occurrences  []Occurrence    `json:"occurrences,omitempty" nullable:"false" doc:"Those of a series, whose cost is that of them all."`
	Seats        int             `json:"seats,omitempty" doc:"For a block: how many members can have their whole share at once."`
	Warnings     []string        `json:"warnings,omitempty" nullable:"false" doc:"Such as that a block is too small for all its members."`
	Differs      string          `json:"differs,omitempty" doc:"What this gives up." example:"3 hosts at north instead of 4"`
	Request      *BookingRequest `json:"request,omitempty" doc:"Books this offer, at no more than this cost."`
}

// Displaced sums up the work that an offer would preempt.
type Displaced struct {
	Bookings        int   `json:"bookings"`
	Cores           int   `json:"cores"`
	LostCoreSeconds int64 `json:"lost_core_seconds" doc:"Their work since they last reported a checkpoint."`
}

func displacedBy(o *models.Offer) *Displaced {
	if o.Victims == nil {
		return nil
	}
	cores, lost := o.Displaced()
	return &Displaced{len(o.Victims), cores, lost}
}

// OfferList answers a request for offers.
type OfferList struct {
	Offers []Offer     `json:"offers" nullable:"false"`
	Sites  []SiteOffer `json:"sites,omitempty" nullable:"false" doc:"The earliest offer at each site, the first to finish first. Given with datasets, a splittable part, a policy or compare."`
}

// SiteOffer is one site's earliest offer, or why it has none.
type SiteOffer struct {
	Site  string `json:"site"`
	Offer *Offer `json:"offer,omitempty"`
	Why   string `json:"why,omitempty" doc:"Why it has none."`
}

// SiteOfferOf gives one site's line of a comparison.
func SiteOfferOf(s *models.SiteOffer) SiteOffer {
	if s.Offer == nil {
		return SiteOffer{Site: s.Site, Why: s.Why}
	}
	return SiteOffer{Site: s.Site, Offer: new(OfferOf(s.Offer))}
}

// OfferWithoutRequest is for an offer that a new request would not take, such as another time for a booking that exists.
func OfferWithoutRequest(o *models.Offer) Offer {
	parts := Each(o.Seating, func(s *models.Seating) PartRequest { return partRequestOf(&s.Part) })
	return Offer{
		Start: o.Start.UTC(), End: o.End.UTC(), Cost: o.Cost.String(), Contract: o.Payer, Parts: parts, Differs: o.Differs, Displaces: displacedBy(o), Occurrences: Each(o.Occurrences, OccurrenceOf),
		Items: itemsOf(o.Items, o.Length()), Approvals: models.Awaited(o.Approvals), Securing: Each(o.Securing, securingOf),
		Seats: o.Seats, Warnings: o.Warnings(), Postpones: o.Postpones, MayMoveLater: o.MayMoveLater,
		ToMove: int64(o.ToMove()), Moves: Each(o.Moves, moveOf),
	}
}

// CostItem is one line of a price.
type CostItem struct {
	What  string `json:"what" example:"core"`
	Units int    `json:"units"`
	Cost  string `json:"cost" doc:"In credits; negative for a discount."`
}

func itemsOf(items []models.CostItem, length models.Seconds) []CostItem {
	return Each(items, func(item *models.CostItem) CostItem {
		return CostItem{item.What, item.Units, item.Amount(length).String()}
	})
}

// OfferOf gives an offer with the request that books it.
func OfferOf(o *models.Offer) Offer {
	slot := OfferWithoutRequest(o)
	slot.Request = RequestOf(o.Request)
	return slot
}
