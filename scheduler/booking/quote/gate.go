package quote

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// gate applies to one order every rule but capacity: its contract's, its
// Pools', its quotas and its budget. It writes nothing.
type gate struct {
	Order
	snapshot *plan.Snapshot
	now      models.Time
	pools    []*models.Pool
	// atOnce says that the order is for as soon as the sites can deliver.
	atOnce bool
}

func newGate(snapshot *plan.Snapshot, now models.Time, o Order) gate {
	g := gate{Order: o, snapshot: snapshot, now: now}
	for _, name := range slices.Sorted(maps.Keys(o.Pools)) {
		if pool := snapshot.Inventory.PoolNamed(name); pool != nil {
			g.pools = append(g.pools, pool)
		}
	}
	return g
}

// admit refuses what no choice of time would mend.
func (g gate) admit() error {
	var invalid models.Invalid
	if g.block != nil {
		g.admitSeat(&invalid)
	}
	g.admitStart(&invalid)
	g.admitContract(&invalid)
	for _, pool := range g.pools {
		g.admitPool(&invalid, pool)
		g.admitInstrument(&invalid, pool)
	}
	g.admitAnswers(&invalid)
	g.admitDatasets(&invalid)
	g.admitSplitting(&invalid)
	if g.IsSession() {
		g.admitSession(&invalid)
	}
	for i, part := range g.Parts {
		if why := g.barred(part.Site); part.Site != "" && why != "" {
			invalid.Add(fmt.Sprintf("parts[%d].site", i), "%s", why)
		}
	}
	return invalid.Err()
}

func (g gate) admitContract(invalid *models.Invalid) {
	timing := g.timing()
	switch c := g.contract; {
	case c.Standing != models.InForce:
		invalid.Add("contract", "%s has been %s, and takes no more bookings; choose another contract, or ask an operator", c.Name, c.Standing)
	case g.block == nil && !slices.Contains(g.snapshot.Inventory.RulesOf(c.Tier).Timings, timing):
		invalid.Add("contract", "%s is a %s contract, which cannot make %s bookings; choose one of a higher tier", c.Name, c.Tier, timing)
	case g.endless && !g.Preemptible:
		invalid.Add("duration", "only work that may be preempted can run with no end; give a length, or use a contract of such a tier")
	case g.earliestEnd() > g.membershipEnds():
		invalid.Add("community", "your membership of %s ends at %s, and a booking must have ended by then", g.community.Name, g.membershipEnds())
	case c.Hours.Next(g.now, g.Duration) == models.Forever:
		invalid.Add("duration", "%s may be used %s, and no stretch of that is this long; book less time", c.Name, c.Hours)
	}
}

func (g gate) admitPool(invalid *models.Invalid, pool *models.Pool) {
	field, rules := "pools."+pool.Name, pool.Rules
	_, entitled := rules.Entitled[g.community.Name]
	switch site := g.snapshot.Inventory.Site(pool.SiteID); {
	case len(rules.Entitled) > 0 && !entitled:
		invalid.Add(field, "%s is not entitled to %s; ask an operator", g.community.Name, pool.Name)
	case site != nil && !covers(g.contract.Sites, site.Name):
		invalid.Add(field, "%s is at %s, which %s does not cover; choose another contract", pool.Name, site.Name, g.contract.Name)
	case rules.Expires != 0 && g.earliestEnd() > rules.Expires:
		invalid.Add(field, "%s expires at %s, and a booking must have ended by then", pool.Name, rules.Expires)
	case rules.Hours.Next(g.now, pool.Held(models.SpanOf(0, g.Duration)).Length()) == models.Forever:
		invalid.Add("duration", "%s is open %s, and no stretch of that is this long%s; book less time", pool.Name, rules.Hours, margins(pool))
	}
}

// admitLonger is admit for a booking that keeps its start, which may have passed.
func (g gate) admitLonger(end models.Time) error {
	if end > g.reach && g.block == nil {
		return g.outsidePeriod()
	}
	inv := g.snapshot.Inventory
	if err := outlastsPlaceholders(inv, g.changing, end); err != nil {
		return err
	}
	for _, h := range g.changing.Current() {
		if h.PoolID != 0 {
			continue
		}
		site := inv.Site(h.SiteID)
		kept := func(c models.Class) bool { return c.Headroom && c.Hosts.Shared(h.Hosts) > 0 }
		if most := site.Settings.Headroom.MaxLength; g.SessionLength() > most && slices.ContainsFunc(inv.ClassesAt(site.ID), kept) {
			return models.InvalidField("duration", "it is on the headroom of %s, which is for sessions of at most %s; book another for the rest", site.Name, most)
		}
		if why := g.notLent(site); why != "" {
			return models.InvalidField("duration", "%s", why)
		}
	}
	return g.admit()
}

// membershipEnds binds the asker, so an admin can still change the booking of someone who has left.
func (g gate) membershipEnds() models.Time { return membershipEnd(g.asker, g.community.ID) }

func membershipEnd(member models.Actor, community models.ID) models.Time {
	for _, grant := range member.Grants {
		if grant.CommunityID == community && grant.Ends != 0 {
			return grant.Ends
		}
	}
	return models.Forever
}

func (g gate) earliestEnd() models.Time {
	if g.flexible() {
		return max(g.Window.Start, g.now).Add(g.Duration)
	}
	return g.Start.Add(g.Duration)
}

func margins(pool *models.Pool) string {
	if extra := pool.Rules.SetUp + pool.Rules.ClearDown; extra > 0 {
		return fmt.Sprintf(", with %s to set up and clear down", extra)
	}
	return ""
}

func covers(sites []string, name string) bool { return len(sites) == 0 || slices.Contains(sites, name) }

// barred says why the order may have no hosts at a site, if it may not.
func (g gate) barred(site string) string {
	if !covers(g.contract.Sites, site) {
		return fmt.Sprintf("%s covers only %s; choose a site of those, or another contract", g.contract.Name, strings.Join(g.contract.Sites, ", "))
	}
	if at := g.snapshot.Inventory.SiteNamed(site); at != nil {
		if why := g.notLent(at); why != "" {
			return why
		}
	}
	for _, pool := range g.pools {
		if !covers(pool.Rules.ValidSites, site) {
			return fmt.Sprintf("%s is valid only at %s; book hosts there, or leave it out", pool.Name, strings.Join(pool.Rules.ValidSites, ", "))
		}
	}
	return ""
}

func (g gate) notLent(site *models.Site) string {
	switch lending := site.Settings.Lending; {
	case !covers(lending.Communities, g.community.Name):
		return fmt.Sprintf("%s lends nothing to %s; choose another site, or ask its operator", site.Name, g.community.Name)
	case lending.MaxLength > 0 && g.Duration > lending.MaxLength:
		return fmt.Sprintf("%s lends its hosts for at most %s; book less time, or another site", site.Name, lending.MaxLength)
	case site.Driver.NeedsLogin() && g.loginsAt(site) == nil:
		return fmt.Sprintf("there is no login for you at %s; ask its operator to set yours, or choose another site", site.Name)
	case site.Driver.HasOwnQueue() && g.Queued:
		return g.cannotQueueAt(site)
	}
	return ""
}

// admitStart lets a booking keep a start that a lowered limit would no longer allow.
func (g gate) admitStart(invalid *models.Invalid) {
	field, start, ahead := "start", g.Start, g.snapshot.Inventory.Ahead
	if start == 0 {
		field, start = "window.earliest", g.Window.Start
	}
	if start > g.now.Add(ahead) && (g.changing == nil || start > g.changing.Start) {
		invalid.Add(field, "a booking starts at most %s ahead; choose an earlier time", models.Count(ahead/models.Day, "day"))
	}
}

// horizon is the latest start that the contract, the pools and the limit on booking ahead allow.
func (g gate) horizon() models.Time {
	lastEnd := min(g.reach, g.membershipEnds())
	for _, pool := range g.pools {
		if pool.Rules.Expires != 0 {
			lastEnd = min(lastEnd, pool.Rules.Expires)
		}
		if pool.Rules.Training {
			lastEnd = min(lastEnd, g.training[pool.ID].until)
		}
	}
	return min(g.now.Add(g.snapshot.Inventory.Ahead), g.contract.Period.End-1, lastEnd.Add(-g.Duration))
}

func (g gate) outsidePeriod() error {
	if g.block != nil {
		return models.Conflictf("too little of “%s” is left for this to start; ask its owner to extend it", g.block.Name)
	}
	c := g.contract
	if g.changing != nil && c.RenewalID != 0 && g.Start >= c.Period.End {
		return models.InvalidField("start", "from %s the renewal of %s pays; cancel this booking, and book again for that time", c.Period.End, c.Name)
	}
	period := "from " + c.Period.Start.String()
	if c.Period.End != models.Forever {
		period = "until " + c.Period.End.String()
		if c.Period.Start != 0 {
			period = fmt.Sprintf("from %s %s", c.Period.Start, period)
		}
	}
	return models.InvalidField("contract", "%s runs %s, and a booking must lie within that unless it is renewed; choose another time or contract", c.Name, period)
}
