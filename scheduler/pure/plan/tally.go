package plan

import (
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// Tally is a throwaway copy of the calendar's counts, on which a queue lays out its
// work. It seats nothing, so it is quick, and may find room that is in fragments.
// Its times are when a demand begins to hold anything, and it is held for its lead and its length.
type Tally struct{ counts Snapshot }

// Tally copies the counts.
func (s *Snapshot) Tally() *Tally {
	t := &Tally{Snapshot{Inventory: s.Inventory, classUse: slices.Clone(s.classUse), coreUse: slices.Clone(s.coreUse), poolUse: maps.Clone(s.poolUse)}}
	for i := range s.classUse {
		t.counts.classUse[i], t.counts.coreUse[i] = s.classUse[i].Fork(), s.coreUse[i].Fork()
	}
	for id, use := range s.poolUse {
		t.counts.poolUse[id] = use.Fork()
	}
	return t
}

// Lead is the longest that a demand is held before its start.
func (d Demand) Lead() models.Seconds { return models.Seconds(d.soonest() - d.now) }

// Claim is what a demand takes of a tally.
type Claim struct {
	models.Span
	takes []take
}

type take struct {
	use    *timeline.Timeline
	amount int
}

// Hold takes a claim, and Release gives it back.
func (c Claim) Hold() { c.add(+1) }

// Release gives back what Hold took.
func (c Claim) Release() { c.add(-1) }

func (c Claim) add(sign int) {
	for _, t := range c.takes {
		t.use.Add(c.Span, sign*t.amount)
	}
}

// gauge is a count that a part draws on: so much for each of its hosts or instances, out of a size.
type gauge struct {
	use        *timeline.Timeline
	each, size int
}

func (t *Tally) gauges(n need, class *models.Class) []gauge {
	site := t.counts.Inventory.Site(class.SiteID)
	cores := gauge{t.counts.coreUse[class.Index], site.CoreLoad(class.Cores, false), site.CoreLoad(class.Hosts.Len()*class.Cores, false)}
	if n.Instances > 0 {
		cores.each = n.instanceLoad(site)
		return []gauge{cores}
	}
	return []gauge{cores, {t.counts.classUse[class.Index], 1, class.Hosts.Len()}}
}

// Claim finds what a demand would take if it began at a time. If it does not fit, it gives a later time before which it will not.
func (t *Tally) Claim(d Demand, begins models.Time) (claim Claim, notBefore models.Time, ok bool) {
	claim.Span = models.SpanOf(begins, d.Lead()+d.Length)
	for _, p := range d.pools {
		use := t.counts.poolUse[p.ID]
		if free := use.Earliest(begins, claim.Length(), p.Size-p.amount); free > begins {
			return claim, free, false
		}
		claim.takes = append(claim.takes, take{use, p.amount})
	}
	for _, n := range d.parts {
		notBefore, ok = models.Forever, false
		for _, c := range n.tallied(d.splits) {
			var takes []take
			if takes, ok = t.share(n, c, claim); ok {
				claim.takes = append(claim.takes, takes...)
				break
			}
			notBefore = min(notBefore, t.improves(n, c, claim))
		}
		if !ok {
			return claim, notBefore, false
		}
	}
	return claim, begins, true
}

// tallied gives a part's choices. One that may be split has one more, of all its classes at every site.
func (n need) tallied(splits bool) []choice {
	if !splits || !n.splits() {
		return n.choices
	}
	var all choice
	for _, c := range n.choices {
		all.classes = append(all.classes, c.classes...)
	}
	return append(slices.Clip(n.choices), all)
}

// free is how many hosts or instances some gauges have room for, beside what a claim has taken already.
func (c Claim) free(gauges []gauge) int {
	free := models.MaxAmount
	for _, g := range gauges {
		left := g.size - g.use.Peak(c.Span)
		for _, t := range c.takes {
			if t.use == g.use {
				left -= t.amount
			}
		}
		free = min(free, max(0, left)/g.each)
	}
	return free
}

func (t *Tally) share(n need, c choice, beside Claim) (takes []take, ok bool) {
	wanted := n.amount()
	for _, class := range c.classes {
		gauges := t.gauges(n, class)
		here := min(wanted, beside.free(gauges))
		for _, g := range gauges {
			takes = append(takes, take{g.use, here * g.each})
		}
		wanted -= here
		if wanted == 0 {
			return takes, true
		}
	}
	return nil, false
}

// improves is a time before which the classes cannot have room. One of them must gain some, and at least its part of what is missing.
func (t *Tally) improves(n need, c choice, claim Claim) models.Time {
	free, missing := make([]int, len(c.classes)), n.amount()
	for i, class := range c.classes {
		free[i] = claim.free(t.gauges(n, class))
		missing -= free[i]
	}
	next, gain := models.Forever, (missing+len(free)-1)/len(free)
	for i, class := range c.classes {
		at := claim.Start
		for _, g := range t.gauges(n, class) {
			limit := g.size - (free[i]+gain)*g.each
			for _, taken := range claim.takes {
				if taken.use == g.use {
					limit -= taken.amount
				}
			}
			at = max(at, g.use.Earliest(claim.Start, claim.Length(), limit))
		}
		next = min(next, at)
	}
	return next
}

// Earliest is the first time, from a given one, at which a demand has a claim. It is models.Forever if there is none.
func (t *Tally) Earliest(d Demand, from models.Time) models.Time {
	for from < models.Forever {
		_, notBefore, ok := t.Claim(d, from)
		if ok {
			break
		}
		from = max(notBefore, from+1)
	}
	return from
}
