package quote

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// maxRounds bounds how often a search is sent on to a later start by a rule.
const maxRounds = 400

// obstacles are the rules that an offer breaks.
type obstacles struct {
	shortages []models.Shortage
	// notBefore is a later start, before which one of them would still be broken.
	notBefore models.Time
}

func (o *obstacles) add(s models.Shortage, notBefore models.Time) {
	o.shortages, o.notBefore = append(o.shortages, s), max(o.notBefore, notBefore)
}

// judge finds what is in the way of a priced offer, and fills in the approvals that it needs.
func (g gate) judge(offer *models.Offer) obstacles {
	var o obstacles
	g.judgeHours(&o, offer.Span)
	g.judgeDependencies(&o, offer)
	g.judgeClusters(&o, offer)
	g.judgeShare(&o, offer)
	limits, account, use := g.limits(offer.End), g.account(offer), g.use(offer)
	for _, l := range limits {
		account.Now = g.countsFrom(offer, l)
		if excess, breaks := g.check(account, l, use); breaks {
			o.add(models.Shortage{
				What: l.What() + " in the quota", Needed: l.Amount(excess.Needed), Free: l.Amount(excess.Free), Span: excess.Span,
				Limit: l.String() + ", " + l.Origin(), Frees: excess.Frees, Sentence: limitSentences[l.Measure],
			}, excess.NotBefore)
		}
	}
	g.judgeApprovals(&o, offer, limits)
	g.judgeMoney(&o, offer)
	return o
}

func (g gate) check(account quota.Account, l models.Limit, use models.Use) (quota.Excess, bool) {
	if g.Queued && g.changing == nil {
		return account.CheckQueued(l, use)
	}
	return account.Check(l, use)
}

// countsFrom is when an offer begins to take more of a limit, which for a booking under way may have passed.
func (g gate) countsFrom(offer *models.Offer, l models.Limit) models.Time {
	switch b := g.changing; {
	case b == nil || !b.State.Underway():
		return g.now
	case grows(b, offer, l):
		return min(g.now, offer.Start) // It counts at its largest for the time that has passed, too.
	default:
		return min(g.now, b.End) // Work that is prolonged late takes the time since its end.
	}
}

func grows(b *models.Booking, to *models.Offer, in models.Limit) bool {
	return in.Measure == models.CoresAtOnce && to.Cores > b.Cores || in.Measure == models.GPUsAtOnce && to.GPUs > b.GPUs
}

// opens is the first start, from a time, that lies within the contract's and the pools' hours.
func (g gate) opens(start models.Time) models.Time {
	for range maxRounds {
		var o obstacles
		g.judgeHours(&o, models.SpanOf(start, g.Duration))
		if o.shortages == nil {
			return start
		}
		start = o.notBefore
		if start >= models.Forever {
			break
		}
	}
	return models.Forever
}

func (g gate) judgeHours(o *obstacles, span models.Span) {
	g.judgeGrid(o, span.Start)
	within := func(nextOpen func(models.Time, models.Seconds) models.Time, held models.Span, what, sentence, rule string) {
		next := nextOpen(held.Start, held.Length())
		if next == held.Start {
			return
		}
		open := sort.Search(int(held.Length()), func(n int) bool { return nextOpen(held.Start, models.Seconds(n+1)) != held.Start })
		next += span.Start - held.Start
		shortage := models.Shortage{What: what, Needed: held.Length().String(), Free: models.Seconds(open).String(), Span: held, Limit: rule, Sentence: sentence}
		if next < models.Forever {
			shortage.Frees = next
		}
		o.add(shortage, next)
	}
	if c := g.contract; !c.Hours.Always() {
		within(c.Hours.Next, span, "time in the hours of "+c.Name, "the contract "+c.Name+" cannot be used for all of that time", "it may be used "+c.Hours.String())
	}
	for _, pool := range g.pools {
		if held := pool.Held(span); !pool.Rules.Hours.Always() || pool.Rules.Closed != nil {
			within(pool.Rules.NextOpen, held, "time in the opening hours of "+pool.Name, "the "+pool.Name+" is closed for some or all of that time", closedText(pool, held))
		}
	}
}

// limitSentences are for the limits of which nothing is used up.
var limitSentences = map[models.Measure]string{
	models.LongestBooking: "this is longer than one booking may be",
	models.FurthestAhead:  "this starts further ahead than you may book",
}

// limits are the member's quotas, and the community's caps on the pools.
func (g gate) limits(end models.Time) []models.Limit {
	return append(quota.Binding(g.quotas, g.owner, end), caps(g.community, g.pools)...)
}

func caps(community models.Community, pools []*models.Pool) []models.Limit {
	var limits []models.Limit
	for _, pool := range pools {
		if most := pool.Rules.Entitled[community.Name]; most > 0 {
			entitlement := models.Quota{Level: models.CommunityQuota, SetBy: "the pool's operator", Limits: models.Limits{Pools: map[string]int{pool.Name: most}}}
			limits = append(limits, entitlement.Each()...)
		}
	}
	return limits
}

func (g gate) account(offer *models.Offer) quota.Account {
	account := quota.Account{
		Person: g.owner, Now: g.now, Zones: []*time.Location{models.Zone(g.asker.TimeZone)},
		Book: g.snapshot.Book(g.community.ID),
	}
	if offer.Victims != nil {
		account.Book = g.snapshot.Without(offer.Victims, g.now).Book(g.community.ID)
	}
	if g.changing != nil && g.changing.Unscheduled() {
		// Waiting work was counted as it was accepted. Under a limit that has been lowered since, none of it could otherwise start.
		account.Book = account.WithoutWaiting()
	}
	for _, seating := range offer.Seating {
		account.Zones = append(account.Zones, models.Zone(g.snapshot.Inventory.SiteNamed(seating.Part.Site).TimeZone))
	}
	return account
}

func (g gate) use(offer *models.Offer) models.Use {
	use := models.Use{Span: offer.Span, Cores: offer.Cores, GPUs: offer.GPUs, Pools: g.Pools, Cost: offer.Cost, Each: g.Each}
	if g.changing != nil {
		use.BookingID = g.changing.ID
	}
	return use
}

// whenEachFrees fills in, for the limits that an offer breaks, the first later start that each would allow.
func (g gate) whenEachFrees(shortages []models.Shortage, offer *models.Offer) {
	account := g.account(offer)
	for _, l := range g.limits(offer.End) {
		i := slices.IndexFunc(shortages, func(s models.Shortage) bool { return s.Limit == l.String()+", "+l.Origin() })
		use := g.use(offer)
		for round := 0; i >= 0 && round < maxRounds && use.Start < models.Forever; round++ {
			excess, breaks := g.check(account, l, use)
			if !breaks {
				shortages[i].Frees = use.Start
				break
			}
			use.Span = models.SpanOf(excess.NotBefore, use.Length())
		}
	}
}

func (g gate) judgeMoney(o *obstacles, offer *models.Offer) {
	c, needed := g.payerAt(g.now), offer.Cost
	if c != g.contract && g.changing != nil {
		needed -= g.changing.Cost
	}
	free := c.Free()
	if free == nil {
		// Even without a budget, the balances must not overflow.
		free = new(4*models.MaxCredits - c.Used - c.Committed)
	}
	// Other hosts may be cheaper later, but a search for them would be a long one. It goes on only if another rule sends it on.
	notBefore := cmp.Or(o.notBefore, models.Forever)
	if left := max(*free, 0); needed > left {
		shortage := models.Shortage{What: "credits in " + c.Name, Needed: needed.String(), Free: left.String()}
		shortage.Sentence = fmt.Sprintf("this needs %s credits, and %s has only %s credits left", needed, c.Name, left)
		if c.Budget != nil {
			shortage.Limit = fmt.Sprintf("its budget is %s credits, as agreed with the operators", c.Budget)
		}
		o.add(shortage, notBefore)
	}
	if g.MaxCost != nil && offer.Cost > *g.MaxCost {
		o.add(OverAgreedPrice(offer.Cost, *g.MaxCost), notBefore)
	}
}

// OverAgreedPrice is the shortage of something that costs more than its asker allowed.
func OverAgreedPrice(cost, agreed models.Credits) models.Shortage {
	return models.Shortage{
		What: "credits at the price that you agreed to", Needed: cost.String(), Free: agreed.String(),
		Sentence: fmt.Sprintf("the price is now %s credits, which is more than the %s credits that you agreed to", cost, agreed),
	}
}
