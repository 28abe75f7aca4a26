package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// exactEffort is how much work the search spends trying every moment at which
// something ends. After that its strides double, so that it may miss a gap but
// is done within some fifty more tries.
const exactEffort = 20_000

// Earliest finds the first start, from one time to another, at which a demand fits.
func (s *Snapshot) Earliest(d Demand, from, latest models.Time) (Fit, bool) {
	effort, stride := 0, models.Minute
	// untried is the first start that is not known to fail.
	untried := max(from, d.now)
	for start := untried; ; {
		start = s.firstByCount(d, start, latest)
		if start > latest {
			return Fit{}, false
		}
		f := s.fitter(d, start)
		if f.run() {
			if effort > exactEffort {
				return s.backUp(d, untried, f.fit), true
			}
			return f.fit, true
		}
		untried = f.nextChance()
		if effort == 0 {
			untried = max(untried, s.firstBesideOthers(d, start))
		}
		start, effort = untried, effort+f.effort
		if effort > exactEffort {
			start, stride = max(untried, min(f.span.Start.Add(stride), latest)), min(2*stride, s.Inventory.Ahead)
		}
	}
}

// Soonest is the earliest start that the sites could deliver, with the time to send images
// and datasets to the hosts that the demand would get. It may not fit then.
func (s *Snapshot) Soonest(d Demand) models.Time {
	ready := d.soonest()
	if !d.reads && !slices.ContainsFunc(d.parts, func(n need) bool { return n.version != nil }) {
		return ready
	}
	start := ready
	for f := s.fitter(d, start); !f.run() && f.stagedBy <= d.now.Add(s.Inventory.Ahead); f = s.fitter(d, start) {
		start = f.stagedBy
	}
	// A site that has the data may have room before the data could be anywhere else.
	if d.reads && start > ready {
		if fit, found := s.Earliest(d, ready, start); found {
			return fit.Start
		}
	}
	return start
}

// backUp bisects the last stride, for the start of the room that it landed in.
func (s *Snapshot) backUp(d Demand, from models.Time, fit Fit) Fit {
	for from < fit.Start {
		middle := from + (fit.Start-from)/2
		if f := s.fitter(d, middle); f.run() {
			fit = f.fit
		} else {
			from = f.nextChance()
		}
	}
	return fit
}

// firstByCount is the first start at which each pool and each part, taken
// alone, fits by count. Nothing earlier can fit.
func (s *Snapshot) firstByCount(d Demand, start, latest models.Time) models.Time {
	// Each in turn pushes the start back, until they have all agreed on one.
	total := len(d.pools) + len(d.parts)
	for i, agreed := 0, 0; agreed < total && start <= latest; i = (i + 1) % total {
		next := models.Forever
		if i < len(d.pools) {
			p := d.pools[i]
			held := p.Held(models.SpanOf(start, d.Length))
			next = s.poolUse[p.ID].Earliest(max(held.Start, d.now), held.Length(), p.Size-p.amount).Add(p.Rules.SetUp)
		} else {
			n := d.parts[i-len(d.pools)]
			if d.splits && n.splits() && len(n.choices) > 0 {
				// However it is split, some site has at least an even share.
				n = n.resized((n.amount() + len(n.choices) - 1) / len(n.choices))
			}
			for _, c := range n.choices {
				lead := d.lead(c.site)
				next = min(next, s.firstAtSite(n, c, max(start, d.ready(c.site)).Add(-lead), lead+d.Length).Add(lead))
			}
		}
		agreed++
		if next > start {
			start, agreed = next, 1
		}
	}
	return start
}

// firstAtSite is the first time from which a site's counts leave room for a hold of the part.
func (s *Snapshot) firstAtSite(n need, c choice, from models.Time, length models.Seconds) models.Time {
	// gauge counts a class in hosts. Where some have instances, that says nothing of the room on them, so it counts cores.
	gauge := func(class *models.Class) (use *timeline.Timeline, size, each, worth int) {
		return s.classUse[class.Index], class.Hosts.Len(), 1, n.perHost(c.site, class)
	}
	if n.Instances > 0 && s.hostHolds[c.site.ID][shared].EndsAfter(from) {
		gauge = func(class *models.Class) (use *timeline.Timeline, size, each, worth int) {
			return s.coreUse[class.Index], c.site.CoreLoad(class.Hosts.Len()*class.Cores, false), n.instanceLoad(c.site), 1
		}
	}
	if len(c.classes) == 1 {
		use, size, each, worth := gauge(c.classes[0])
		return use.Earliest(from, length, size-each*((n.amount()+worth-1)/worth))
	}
	free := make([]int, len(c.classes))
	for from < models.Forever {
		room := 0
		for i, class := range c.classes {
			use, size, each, worth := gauge(class)
			free[i] = max(0, size-use.Peak(models.SpanOf(from, length))) / each
			room += free[i] * worth
		}
		if room >= n.amount() {
			break
		}
		// Nothing improves until one of the classes has room for one more.
		next := models.Forever
		for i, class := range c.classes {
			if use, size, each, _ := gauge(class); size >= each*(free[i]+1) {
				next = min(next, use.Earliest(from, length, size-each*(free[i]+1)))
			}
		}
		from = next
	}
	return from
}

// nextChance is the first start after a failed one at which something is out of
// the way, another site has had time to get ready, or an image or a dataset to arrive.
func (f *fitter) nextChance() models.Time {
	s, d, start, next := f.snapshot, f.demand, f.span.Start, f.stagedBy
	seen := map[models.ID]bool{}
	for _, n := range d.parts {
		for _, c := range n.choices {
			if seen[c.site.ID] {
				continue
			}
			seen[c.site.ID] = true
			if ready := d.ready(c.site); ready > start {
				next = min(next, ready)
			}
			for h := range s.occupying(c.site.ID, f.held(c.site), anyKind...) {
				next = min(next, h.End.Add(d.lead(c.site)))
			}
		}
	}
	return next
}
