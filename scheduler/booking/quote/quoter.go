package quote

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// tooShortForThisSecond is a length that could be over before a worker had seen it, since this second is partly gone.
const tooShortForThisSecond models.Seconds = 2

// Quoter finds and prices the ways to meet one order on one snapshot. It writes nothing.
type Quoter struct {
	gate
	// asked is the order before anything of it was settled.
	asked  Order
	demand plan.Demand
	// gone gives an error once nobody waits for the answer. It is nil for a search that is short.
	gone func() error
	// yielded is the calendar without preemptible work, by the time that it has stopped, for an order that may displace any.
	yielded func() (*plan.Snapshot, models.Time)
}

// NewQuoter reads an order's terms, and what it depends on, from a view.
func NewQuoter(ctx context.Context, view View, o Order) (*Quoter, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	asked := o
	if err := o.lookUp(ctx, view); err != nil {
		return nil, err
	}
	if err := o.follow(ctx, view); err != nil {
		return nil, err
	}
	if err := o.readClusters(ctx, view); err != nil {
		return nil, err
	}
	q, err := newQuoter(view.Snapshot(), view.Now(), o)
	if err != nil {
		return nil, err
	}
	q.asked, q.gone = asked, ctx.Err
	if o.like != nil {
		q.demand = q.demand.Like(o.like)
	}
	return q, nil
}

// newQuoter is for an order that has its terms.
func newQuoter(snapshot *plan.Snapshot, now models.Time, o Order) (*Quoter, error) {
	if o.block != nil {
		snapshot = o.block.room
	}
	if err := o.resolveApplication(snapshot.Inventory); err != nil {
		return nil, err
	}
	if err := o.resolveImages(snapshot.Inventory); err != nil {
		return nil, err
	}
	rules := snapshot.Inventory.RulesOf(o.contract.Tier)
	if o.changing == nil {
		o.Preemptible = o.Queued && rules.Preemptible
	}
	q := &Quoter{gate: newGate(snapshot, now, o), yielded: func() (*plan.Snapshot, models.Time) { return nil, 0 }}
	if rules.MayPreempt && !o.Queued && !o.movedByBerth {
		q.yielded = sync.OnceValues(func() (*plan.Snapshot, models.Time) { return snapshot.Yielded(now) })
	}
	if err := q.admit(); err != nil {
		return nil, err
	}
	var err error
	if q.demand, err = q.resolve(); err != nil {
		return nil, err
	}
	q.atOnce = !q.flexible() && q.Start <= now
	if q.atOnce {
		q.Start = q.soonest()
		if q.Duration <= tooShortForThisSecond {
			q.Start = max(q.Start, now+1)
		}
	}
	q.keepInside()
	if first, last := q.starts(); first > last {
		return nil, q.outsidePeriod()
	}
	q.lookPastOthers()
	return q, nil
}

// starts gives the first and the last start that the order accepts.
func (q *Quoter) starts() (first, last models.Time) {
	first, last = q.Start, q.Start
	if q.flexible() {
		first, last = q.Window.Start, q.Window.End.Add(-q.Duration)
	}
	return max(first, q.contract.Period.Start, q.now), min(last, q.horizon())
}

// find gives the order's earliest offer, or errNoRoom.
func (q *Quoter) find() (models.Offer, error) { return q.search(q.starts()) }

// search gives the earliest offer from one start to another. The planner finds
// room, and the rules may send it on to a later time.
func (q *Quoter) search(from, last models.Time) (models.Offer, error) {
	if q.recipe.Startup > 0 && !q.flexible() && !q.unhurried && last > q.Start {
		// Only the start that was asked for makes do with less start-up. Whoever asked for a later one would be given more.
		if offer, err := q.search(from, q.Start); !errors.Is(err, ErrNoRoom) {
			return offer, err
		}
		later := *q
		later.unhurried = true
		later.demand = q.demand.WithStartup(later.startup)
		return later.search(max(from, q.Start+1), last)
	}
	offer, _, err := q.searchFit(from, last)
	return offer, err
}

func (q *Quoter) searchFit(from, last models.Time) (models.Offer, plan.Fit, error) {
	for range maxRounds {
		if q.gone != nil && q.gone() != nil {
			return models.Offer{}, plan.Fit{}, q.gone()
		}
		fit, found := q.fit(q.opens(from), last)
		if !found {
			break
		}
		offer, err := q.price(fit)
		if err != nil {
			return offer, fit, err
		}
		obstacles := q.judge(&offer)
		if obstacles.shortages == nil {
			return offer, fit, nil
		}
		from = obstacles.notBefore
	}
	return models.Offer{}, plan.Fit{}, ErrNoRoom
}

// soonest is when the sites can deliver, or when eviction lets them if that makes the room.
func (q *Quoter) soonest() models.Time {
	start := q.snapshot.Soonest(q.demand)
	if _, fits := q.snapshot.Fits(q.demand, start); fits {
		return start
	}
	if yielded, by := q.yielded(); yielded != nil {
		if fit, found := yielded.Earliest(q.demand, start, start.Add(models.Seconds(by-q.now))); found {
			return fit.Start
		}
	}
	return start
}

// fit displaces work only where that gives an earlier start.
func (q *Quoter) fit(from, last models.Time) (plan.Fit, bool) {
	fit, found := q.fitOn(q.snapshot, from, last)
	if found && fit.Start <= max(from, q.now.Add(q.demand.Lead())) {
		return fit, true
	}
	if yielded, _ := q.yielded(); yielded != nil {
		if sooner, ok := q.fitOn(yielded, from, last); ok && (!found || sooner.Start < fit.Start) {
			if sooner, ok = q.snapshot.Victims(q.demand, sooner); ok {
				return sooner, true
			}
		}
	}
	return fit, found
}

func (q *Quoter) fitOn(snapshot *plan.Snapshot, from, last models.Time) (plan.Fit, bool) {
	switch {
	case from > last:
		return plan.Fit{}, false
	case from == last:
		return snapshot.Fits(q.demand, from)
	}
	return snapshot.Earliest(q.demand, from, last)
}

// Decide takes the order's earliest offer from a time on, or gives ErrNoRoom.
func (q *Quoter) Decide(from models.Time) (*Decision, error) {
	return q.decideBetween(from, models.Forever)
}

func (q *Quoter) decideBetween(from, until models.Time) (*Decision, error) {
	first, last := q.starts()
	offer, edit, err := q.place(max(first, from), min(last, until))
	if err != nil {
		return nil, err
	}
	if q.Queued {
		edit = models.Edit{} // It was placed only to be priced.
	}
	return &Decision{Offer: offer, Edit: edit, gate: q.gate, judged: true, quoter: q}, nil
}

// place is search with the edit that seats the offer, once any victims have been cut short.
func (q *Quoter) place(from, last models.Time) (models.Offer, models.Edit, error) {
	offer, fit, err := q.searchFit(from, last)
	if err != nil {
		return offer, models.Edit{}, err
	}
	if fit.Victims == nil && fit.Split == nil {
		if edit, seated := fit.Edit(); seated {
			return offer, q.marked(edit), nil
		}
	}
	snapshot := q.snapshot
	if offer.Victims != nil {
		snapshot = snapshot.Without(offer.Victims, q.now)
	}
	edit, err := q.seat(snapshot, offer)
	return offer, q.marked(edit), err
}

func (q *Quoter) price(fit plan.Fit) (offer models.Offer, err error) {
	offer = models.Offer{Span: fit.Span, Victims: fit.Victims, Request: q.Request, AtOnce: q.atOnce && fit.Start == q.Start}
	offer.Payer, offer.PayerFree = q.contract.Name, q.contract.Free()
	offer.Parts, offer.Moves = q.Parts, fit.Moves
	if fit.Split != nil {
		offer.Parts = fit.Split
	}
	for i, part := range offer.Parts {
		part.Site = fit.Parts[i].Site.Name
		offer.Seating = append(offer.Seating, models.Seating{Part: part})
		offer.Cores, offer.GPUs = offer.Cores+pricing.CountedCores(q.contract.Prices, fit.Parts[i]), offer.GPUs+fit.Parts[i].GPUs
		offer.Classes = append(offer.Classes, classUsesOf(q.snapshot.Inventory, i, fit.Parts[i])...)
	}
	if err := q.countSeats(&offer, fit); err != nil {
		return offer, err
	}
	priced := pricing.Booking{Fit: fit, Pools: q.Pools, Window: q.leeway(), Calendar: cmp.Or(q.pricedOn, q.snapshot), Now: q.now}
	switch {
	case q.block != nil:
	case q.repriced:
		offer.Items = pricing.NoDearer(q.changing, priced)
	case q.movedByBerth:
		offer.Items = q.changing.Items
	default:
		offer.Items = pricing.Items(q.prices(), priced)
	}
	if b := q.changing; b != nil && b.Queue != nil {
		offer.Items = pricing.Capped(offer.Items, pricing.MaxHourly(b))
	}
	if q.paidFor != 0 {
		offer.Items = pricing.Stretched(offer.Items, q.paidFor, fit.Length())
	}
	offer.Cost, err = Cost(offer.Items, fit.Length())
	offer.Request.MaxCost, offer.MayMoveLater = new(offer.Cost), q.changing == nil && models.HasWindowDiscount(offer.Items)
	switch {
	case q.Queued:
		offer.Request.Window = (models.Span{})
		if q.endless {
			offer.Request.Duration = 0
		}
	case q.Urgent && offer.AtOnce:
		offer.Request.Start = 0
	case !q.flexible():
		offer.Request.Start, offer.Request.Urgent = fit.Start, false
	}
	return offer, err
}

// Cost prices some items for a length. A sum that is out of range is the fault of the duration.
func Cost(items []models.CostItem, length models.Seconds) (models.Credits, error) {
	credits, err := pricing.Cost(items, length)
	if err != nil {
		return 0, models.InvalidField("duration", "this would cost more than %s credits; book less, or for less long", models.MaxCredits)
	}
	return credits, nil
}
