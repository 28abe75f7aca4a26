package quote

import (
	"cmp"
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
	Demand plan.Demand
	// yielded is the calendar without preemptible work, by the time that it has stopped, for an order that may displace any.
	yielded func() (*plan.Snapshot, models.Time)
	// AtOnce says that the order is for as soon as the sites can deliver.
	AtOnce bool
}

func NewQuoter(snapshot *plan.Snapshot, now models.Time, o Order) (*Quoter, error) {
	if err := cmp.Or(o.SettleApplication(snapshot.Inventory), o.settleImages(snapshot.Inventory)); err != nil {
		return nil, err
	}
	rules := snapshot.Inventory.RulesOf(o.PaidBy.Tier)
	if o.changing == nil {
		o.Preemptible = o.Queued && rules.Preemptible
	}
	q := &Quoter{gate: NewGate(snapshot, now, o), yielded: func() (*plan.Snapshot, models.Time) { return nil, 0 }}
	if rules.MayPreempt && !o.Queued && !o.movedByBerth {
		q.yielded = sync.OnceValues(func() (*plan.Snapshot, models.Time) { return snapshot.Yielded(now) })
	}
	if err := q.admit(); err != nil {
		return nil, err
	}
	var err error
	if q.Demand, err = q.resolve(); err != nil {
		return nil, err
	}
	if q.AtOnce = !q.Flexible() && q.Start <= now; q.AtOnce {
		q.Start = q.soonest()
		if q.Duration <= tooShortForThisSecond {
			q.Start = max(q.Start, now+1)
		}
	}
	if first, last := q.Starts(); first > last {
		return nil, q.outsidePeriod()
	}
	q.lookPastOthers()
	return q, nil
}

// Starts gives the first and the last start that the order accepts.
func (q *Quoter) Starts() (first, last models.Time) {
	first, last = q.Start, q.Start
	if q.Flexible() {
		first, last = q.Window.Start, q.Window.End.Add(-q.Duration)
	}
	return max(first, q.PaidBy.Period.Start, q.Now), min(last, q.Horizon())
}

// Find gives the order's earliest offer, or errNoRoom.
func (q *Quoter) Find() (models.Offer, error) { return q.Search(q.Starts()) }

// Search gives the earliest offer from one start to another. The planner finds
// room, and the rules may send it on to a later time.
func (q *Quoter) Search(from, last models.Time) (models.Offer, error) {
	if q.Recipe.Startup > 0 && !q.Flexible() && !q.unhurried && last > q.Start {
		// Only the start that was asked for makes do with less start-up. Whoever asked for a later one would be given more.
		if offer, err := q.Search(from, q.Start); !errors.Is(err, ErrNoRoom) {
			return offer, err
		}
		later := *q
		later.unhurried = true
		later.Demand = q.Demand.WithStartup(later.startup)
		return later.Search(max(from, q.Start+1), last)
	}
	for range maxRounds {
		fit, found := q.fit(q.opens(from), last)
		if !found {
			break
		}
		offer, err := q.price(fit)
		if err != nil {
			return offer, err
		}
		obstacles := q.Judge(&offer)
		if obstacles.Shortages == nil {
			return offer, nil
		}
		from = obstacles.notBefore
	}
	return models.Offer{}, ErrNoRoom
}

// soonest is when the sites can deliver, or when eviction lets them if that makes the room.
func (q *Quoter) soonest() models.Time {
	start := q.Snapshot.Soonest(q.Demand)
	if _, fits := q.Snapshot.Fits(q.Demand, start); fits {
		return start
	}
	if yielded, by := q.yielded(); yielded != nil {
		if fit, found := yielded.Earliest(q.Demand, start, start.Add(models.Seconds(by-q.Now))); found {
			return fit.Start
		}
	}
	return start
}

// fit displaces work only where that gives an earlier start.
func (q *Quoter) fit(from, last models.Time) (plan.Fit, bool) {
	fit, found := q.fitOn(q.Snapshot, from, last)
	if found && fit.Start <= max(from, q.Now.Add(q.Demand.Lead())) {
		return fit, true
	}
	if yielded, _ := q.yielded(); yielded != nil {
		if sooner, ok := q.fitOn(yielded, from, last); ok && (!found || sooner.Start < fit.Start) {
			if sooner, ok = q.Snapshot.Victims(q.Demand, sooner); ok {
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
		return snapshot.Fits(q.Demand, from)
	}
	return snapshot.Earliest(q.Demand, from, last)
}

// Place is search with the edit that seats the offer. There is none yet for an offer with victims.
func (q *Quoter) Place(from, last models.Time) (models.Offer, models.Edit, error) {
	offer, err := q.Search(from, last)
	if err != nil || offer.Victims != nil {
		return offer, models.Edit{}, err
	}
	edit, err := q.Seat(q.Snapshot, offer)
	return offer, edit, err
}

func (q *Quoter) price(fit plan.Fit) (offer models.Offer, err error) {
	offer = models.Offer{Span: fit.Span, Victims: fit.Victims, Request: q.Request, AtOnce: q.AtOnce && fit.Start == q.Start}
	offer.Payer, offer.PayerFree = q.PaidBy.Name, q.PaidBy.Free()
	if offer.Parts, offer.Moves = q.Parts, fit.Moves; fit.Split != nil {
		offer.Parts = fit.Split
	}
	for i, part := range offer.Parts {
		part.Site = fit.Parts[i].Site.Name
		offer.Seating = append(offer.Seating, models.Seating{Part: part})
		offer.Cores, offer.GPUs = offer.Cores+pricing.CountedCores(q.PaidBy.Prices, fit.Parts[i]), offer.GPUs+fit.Parts[i].GPUs
	}
	priced := pricing.Booking{Fit: fit, Pools: q.Pools, Window: q.leeway(), Calendar: q.Snapshot, Now: q.Now}
	switch {
	case q.repriced:
		offer.Items = pricing.NoDearer(q.changing, priced)
	case q.movedByBerth:
		offer.Items = q.changing.Items
	default:
		offer.Items = pricing.Items(q.Prices(), priced)
	}
	if b := q.changing; b != nil && b.Queue != nil {
		offer.Items = pricing.Capped(offer.Items, pricing.MaxHourly(b))
	}
	offer.Cost, err = Cost(offer.Items, fit.Length())
	offer.Request.MaxCost = new(offer.Cost)
	switch {
	case q.Queued:
		if offer.Request.Window = (models.Span{}); q.Endless {
			offer.Request.Duration = 0
		}
	case q.Urgent && offer.AtOnce:
		offer.Request.Start = 0
	case !q.Flexible():
		offer.Request.Start, offer.Request.Urgent = fit.Start, false
	}
	return offer, err
}

func Cost(items []models.CostItem, length models.Seconds) (models.Credits, error) {
	credits, err := pricing.Cost(items, length)
	if err != nil {
		return 0, models.InvalidField("duration", "this would cost more than %s credits; book less, or for less long", models.MaxCredits)
	}
	return credits, nil
}
