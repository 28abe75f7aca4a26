package quote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// explain gives the refusal of an order that cannot be had, unless its caller has gone.
func (q *Quoter) explain(ctx context.Context, view View) error {
	refusal := q.refusal()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := q.saySecuring(ctx, view, refusal.Alternatives); err != nil {
		return err
	}
	return refusal
}

// refusal says why an order cannot be had, and finds what can. It searches a good deal.
func (q *Quoter) refusal() *models.Refusal {
	shortages, lack, start := q.shortages()
	refusal := &models.Refusal{Shortages: shortages}
	if q.Queued {
		return refusal
	}
	fixed := q.Request
	fixed.Start, fixed.Window, fixed.MaxCost = start, models.Span{}, nil
	less := q.smaller(fixed, lack)
	if less == nil {
		less = q.fewer(fixed, lack)
	}
	for _, offer := range []*models.Offer{q.later(fixed), q.elsewhere(fixed), less, q.shorter(fixed)} {
		if offer != nil {
			refusal.Alternatives = append(refusal.Alternatives, *offer)
		}
	}
	return refusal
}

// shortages lists all that is in the way at the start that comes nearest to working.
func (q *Quoter) shortages() (all []models.Shortage, lack plan.Lack, start models.Time) {
	start, last := q.starts()
	fit, fits := q.fit(start, last)
	soonest := q.snapshot.Soonest(q.demand)
	if slices.ContainsFunc(q.Parts, reads) {
		soonest = q.now.Add(q.demand.Lead()) // The planner says which dataset is late, and why.
	}
	if fits {
		start = fit.Start
	} else if start < soonest {
		lack.Shortages = []models.Shortage{{
			What: "time to get ready", Span: models.Span{Start: q.now, End: soonest},
			Needed: models.Seconds(soonest - q.now).String(), Free: models.Seconds(start - q.now).String(),
		}}
	} else {
		lack = q.snapshot.Explain(q.demand, start)
	}
	return append(lack.Shortages, q.brokenRules(fit, fits, start)...), lack, start
}

// brokenRules lists every rule in the way at a start. Where the hosts are short
// as well, it judges the hosts that an empty calendar would give.
func (q *Quoter) brokenRules(fit plan.Fit, fits bool, start models.Time) []models.Shortage {
	if !fits {
		if fit, fits = plan.NewSnapshot(q.snapshot.Inventory, nil).Fits(q.demand, start); !fits {
			return nil
		}
	}
	offer, err := q.price(fit)
	if err != nil {
		return nil
	}
	shortages := q.judge(&offer).shortages
	q.whenEachFrees(shortages, &offer)
	return shortages
}

// instead quotes another request for the same payer, or gives nil.
func (q *Quoter) instead(req models.Request) *models.Offer {
	o := q.Order
	o.Request = req
	if q.atOnce && req.Start == q.Start {
		o.Start = q.now
	}
	other, err := newQuoter(q.snapshot, q.now, o)
	if err != nil {
		return nil
	}
	other.gone = q.gone
	offer, err := other.find()
	if err != nil {
		return nil
	}
	return &offer
}

func (q *Quoter) later(req models.Request) *models.Offer {
	fixed := *q
	fixed.Request, fixed.putOff = req, offerStands
	fixed.demand = q.demand.WithData(fixed.dataTerms())
	for from, stride := req.Start, offerStands; stride < models.Day; stride *= 2 {
		offer, err := fixed.search(from, q.horizon())
		if err != nil {
			break
		}
		// Taken at once, its data has longer to move, so it may go to another site, where a rule refuses it.
		if !slices.ContainsFunc(q.Parts, reads) || q.instead(offer.Request) != nil {
			return &offer
		}
		from = offer.Start.Add(stride)
	}
	return nil
}

// elsewhere lets one part, the first for which that is enough, go to any site.
func (q *Quoter) elsewhere(req models.Request) *models.Offer {
	for i, part := range q.Parts {
		if part.Site == "" {
			continue
		}
		req.Parts = slices.Clone(q.Parts)
		req.Parts[i].Site = ""
		if offer := q.instead(req); offer != nil && len(offer.Seating) == len(q.Parts) && offer.Seating[i].Part.Site != part.Site {
			offer.Request.Parts[i] = offer.Seating[i].Part
			// Once the site is named, "now" is as soon as that site can deliver, which may be sooner, or before it has room.
			req.Parts = offer.Request.Parts
			if offer.Request.Urgent {
				if named := q.instead(req); named != nil {
					offer = named
				} else {
					offer.Request.Start, offer.Request.Urgent, offer.AtOnce = offer.Start, false, false
				}
			}
			offer.Differs = fmt.Sprintf("%s instead of %s", offer.Seating[i].Part, part.Site)
			return offer
		}
	}
	return nil
}

// smaller asks for as much as is free, if some of everything is.
func (q *Quoter) smaller(req models.Request, lack plan.Lack) *models.Offer {
	var less []string
	for i, part := range lack.Parts {
		got, asked := part.Hosts+part.Instances, q.Parts[i].Hosts+q.Parts[i].Instances
		if got == 0 {
			return nil
		}
		if got < asked {
			less = append(less, fmt.Sprintf("%s instead of %d", part, asked))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(lack.Pools)) {
		if lack.Pools[name] == 0 {
			return nil
		}
		if lack.Pools[name] < q.Pools[name] {
			less = append(less, fmt.Sprintf("%s of %s instead of %d", q.snapshot.Inventory.PoolNamed(name).Amount(lack.Pools[name]), name, q.Pools[name]))
		}
	}
	if less == nil {
		return nil
	}
	req.Parts, req.Pools = lack.Parts, lack.Pools
	offer := q.instead(req)
	if offer != nil {
		offer.Differs = strings.Join(less, ", ")
	}
	return offer
}

// fewer finds the most of a lone part that the rules allow, where that is less than there is room for.
func (q *Quoter) fewer(req models.Request, lack plan.Lack) *models.Offer {
	if lack.Shortages == nil {
		lack.Parts, lack.Pools = q.Parts, q.Pools
	}
	if len(lack.Parts) != 1 {
		return nil
	}
	free := lack.Parts[0]
	with := func(n int) *models.Offer {
		part := free
		part.Hosts, part.Instances = min(part.Hosts, n), min(part.Instances, n)
		return q.smaller(req, plan.Lack{Parts: []models.Part{part}, Pools: lack.Pools})
	}
	if q.instead(req) != nil {
		return nil // Only the price had changed.
	}
	return with(sort.Search(max(0, free.Hosts+free.Instances-1), func(i int) bool { return with(i+1) == nil }))
}

// shorter finds the most whole minutes that can be had from the same start.
func (q *Quoter) shorter(req models.Request) *models.Offer {
	lasting := func(minutes int) *models.Offer {
		req.Duration = models.Seconds(minutes) * models.Minute
		return q.instead(req)
	}
	asked := int((q.Duration + models.Minute - 1) / models.Minute)
	minutes := sort.Search(asked, func(i int) bool { return lasting(i+1) == nil })
	if minutes == 0 || minutes == asked {
		return nil
	}
	offer := lasting(minutes)
	if offer != nil {
		offer.Differs = fmt.Sprintf("%s instead of %s", models.LengthText(offer.Length()), models.LengthText(q.Duration))
	}
	return offer
}

// Clash is the shortages of a refusal, of which there is always one.
func (q *Quoter) Clash() []models.Shortage {
	if shortages, _, _ := q.shortages(); shortages != nil {
		return shortages
	}
	return []models.Shortage{models.ShortageByRule("the room that is free is in pieces that are too small")}
}
