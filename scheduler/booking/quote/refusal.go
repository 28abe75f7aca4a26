package quote

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Refusal explains why an order cannot be had, and finds what can. It searches
// a good deal, so it is called outside the lock.
func (q *Quoter) Refusal() *models.Refusal {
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
	for _, offer := range []*models.Offer{q.Later(fixed), q.elsewhere(fixed), less, q.shorter(fixed)} {
		if offer != nil {
			refusal.Alternatives = append(refusal.Alternatives, *offer)
		}
	}
	return refusal
}

// shortages lists all that is in the way at the start that comes nearest to working.
func (q *Quoter) shortages() (all []models.Shortage, lack plan.Lack, start models.Time) {
	start, last := q.Starts()
	fit, fits := q.fit(start, last)
	soonest := q.Snapshot.Soonest(q.Demand)
	if slices.ContainsFunc(q.Parts, Reads) {
		soonest = q.Now.Add(q.Demand.Lead()) // The planner says which dataset is late, and why.
	}
	if fits {
		start = fit.Start
	} else if start < soonest {
		lack.Shortages = []models.Shortage{{
			What: "time to get ready", Span: models.Span{Start: q.Now, End: soonest},
			Needed: models.Seconds(soonest - q.Now).String(), Free: models.Seconds(start - q.Now).String(),
		}}
	} else {
		lack = q.Snapshot.Explain(q.Demand, start)
	}
	return append(lack.Shortages, q.brokenRules(fit, fits, start)...), lack, start
}

// brokenRules lists every rule in the way at a start. Where the hosts are short
// as well, it judges the hosts that an empty calendar would give.
func (q *Quoter) brokenRules(fit plan.Fit, fits bool, start models.Time) []models.Shortage {
	if !fits {
		if fit, fits = plan.NewSnapshot(q.Snapshot.Inventory, nil).Fits(q.Demand, start); !fits {
			return nil
		}
	}
	offer, err := q.price(fit)
	if err != nil {
		return nil
	}
	shortages := q.Judge(&offer).Shortages
	q.whenEachFrees(shortages, &offer)
	return shortages
}

// instead quotes another request for the same payer, or gives nil.
func (q *Quoter) instead(req models.Request) *models.Offer {
	o := q.Order
	if o.Request = req; q.AtOnce && req.Start == q.Start {
		o.Start = q.Now
	}
	other, err := NewQuoter(q.Snapshot, q.Now, o)
	if err != nil {
		return nil
	}
	offer, err := other.Find()
	if err != nil {
		return nil
	}
	return &offer
}

func (q *Quoter) Later(req models.Request) *models.Offer {
	fixed := *q
	fixed.Request, fixed.putOff = req, offerStands
	fixed.Demand = q.Demand.WithData(fixed.DataTerms())
	for from, stride := req.Start, offerStands; stride < models.Day; stride *= 2 {
		offer, err := fixed.Search(from, q.Horizon())
		if err != nil {
			break
		}
		// Taken at once, its data has longer to move, so it may go to another site, where a rule refuses it.
		if !slices.ContainsFunc(q.Parts, Reads) || q.instead(offer.Request) != nil {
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
			if req.Parts = offer.Request.Parts; offer.Request.Urgent {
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
			less = append(less, fmt.Sprintf("%s instead of %d", q.Snapshot.Inventory.PoolNamed(name).Share(lack.Pools[name]), q.Pools[name]))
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
		offer.Differs = fmt.Sprintf("%s instead of %s", offer.Length(), q.Duration)
	}
	return offer
}
