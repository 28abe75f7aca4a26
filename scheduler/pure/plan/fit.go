package plan

import (
	"cmp"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// maxEffort bounds the search over the sites of open parts, which is exponential.
// Trying a site for a part is an effort of 1, which takes a few microseconds.
const maxEffort = 8000

// Fit is a way to meet a demand.
type Fit struct {
	models.Span
	// Parts are in the request's order, a split one as one for each site. Split describes them if any was.
	Parts []Usage
	Split []models.Part
	needs []need
	// Moves are the datasets that it fetches.
	Moves []models.Move
	// Victims are the work that must stop for it.
	Victims []models.Victim
	// seated is set if finding it took seating it.
	seated *fitter
}

// Usage is where a part goes, and all that it occupies there.
type Usage struct {
	Site        *models.Site
	Cores, GPUs int
	// MemoryCores is what its instances' memory stands for beyond those cores, on the hosts that they would have.
	MemoryCores decimal.Decimal
	// Shares are its whole hosts.
	Shares []Share
	// Instances are its holds for those, at a site whose rules depend on the hosts.
	Instances []models.Hold
}

// Share is some hosts of one class.
type Share struct {
	Class *models.Class
	Hosts int
}

// Fits reports whether Place would succeed. It answers from counts alone
// unless future pins, maintenance or instances make it look at hosts.
func (s *Snapshot) Fits(d Demand, start models.Time) (Fit, bool) {
	f := s.fitter(d, start)
	ok := f.run()
	return f.fit, ok
}

// Place seats a demand, and re-seats others if that makes room. The new holds
// are the ones in the edit that have no ID.
func (s *Snapshot) Place(d Demand, start models.Time) (Fit, models.Edit, bool) {
	f := s.fitter(d, start)
	f.seating = true
	if !f.run() {
		return Fit{}, models.Edit{}, false
	}
	return f.fit, f.edit(), true
}

// Edit gives what Place would, if the fit had to be seated to be found.
func (f Fit) Edit() (_ models.Edit, seated bool) {
	if f.seated == nil {
		return models.Edit{}, false
	}
	return f.seated.edit(), true
}

func (f *fitter) edit() models.Edit {
	edit := f.draft.edit()
	for _, p := range f.demand.pools {
		edit.Put = append(edit.Put, models.Hold{Span: p.Held(f.span), SiteID: p.SiteID, PoolID: p.ID, Amount: p.amount})
	}
	edit.Put = append(edit.Put, f.supply.transfers...)
	return edit
}

// fitter tries one start: it gives each part a site, counts whole hosts out by
// class, and only then, if it must, seats them.
type fitter struct {
	snapshot *Snapshot
	demand   Demand
	span     models.Span
	// seating looks at hosts even where the counts suffice, and countOnly does not even where they do not.
	seating, countOnly bool

	order                   []int    // of parts, the most constrained first
	chosen                  []choice // by part
	effort, giveUpAt        int
	hasInstances, hasImages bool
	seatingFailed           bool
	// stagedBy is the first start by which images or datasets could have arrived, if only they were in the way.
	stagedBy models.Time
	// supply brings the datasets to the chosen sites, and late is the best of those that came too late.
	supply supply
	late   *supply

	fit   Fit
	draft draft
}

func (s *Snapshot) fitter(d Demand, start models.Time) *fitter {
	f := &fitter{snapshot: s, demand: d, span: models.SpanOf(start, d.Length), chosen: make([]choice, len(d.parts)), stagedBy: models.Forever}
	for i := range d.parts {
		n := &d.parts[i]
		f.order, f.hasInstances = append(f.order, i), f.hasInstances || n.Instances > 0
		f.hasImages = f.hasImages || n.version != nil
	}
	slices.SortStableFunc(f.order, func(i, j int) int {
		a, b := &d.parts[i], &d.parts[j]
		return cmp.Or(cmp.Compare(len(a.choices), len(b.choices)), cmp.Compare(b.Hosts, a.Hosts), cmp.Compare(b.Cores, a.Cores))
	})
	return f
}

func (f *fitter) held(site *models.Site) models.Span { return f.demand.held(site, f.span) }

func (f *fitter) run() bool {
	if f.span.Start < f.demand.now {
		return false
	}
	for _, p := range f.demand.pools {
		if held := p.Held(f.span); held.Start < f.demand.now || f.snapshot.FreeInPool(*p.Pool, held) < p.amount {
			return false
		}
	}
	if f.search((*Snapshot).freeByReseating) {
		return true
	}
	// The counts allowed it, and the bounded search found no seats. What needs no re-seating may still fit.
	untouched := func(s *Snapshot, class *models.Class, span models.Span) int {
		return s.untouched(class, span, anyKind...)
	}
	return f.seatingFailed && f.search(untouched) || f.demand.splits && f.split()
}

func (f *fitter) search(free func(*Snapshot, *models.Class, models.Span) int) bool {
	f.giveUpAt = f.effort + maxEffort
	known := slices.Repeat([]int{-1}, len(f.snapshot.Inventory.Classes))
	return f.chooseSites(f.order, allotment{capacity: func(class *models.Class) int {
		n := known[class.Index]
		if n < 0 {
			n = free(f.snapshot, class, f.held(f.snapshot.Inventory.Site(class.SiteID)))
			if f.demand.given != nil {
				n = min(n, f.demand.given[class])
			}
			known[class.Index] = n
		}
		return n
	}})
}

func (f *fitter) chooseSites(parts []int, counted allotment) bool {
	if len(parts) == 0 {
		return f.finish(counted.shares)
	}
	part := parts[0]
	n := f.demand.parts[part]
	for _, c := range f.ranked(n, counted, parts) {
		f.effort++
		if f.effort > f.giveUpAt {
			return false
		}
		if f.span.Start < f.demand.ready(c.site) || f.hasInstances && f.spareLoad(c, parts) < n.leastLoad(c) {
			continue
		}
		f.chosen[part] = c
		if next, ok := counted.with(part, n.Hosts, c.classes); ok && f.chooseSites(parts[1:], next) {
			return true
		}
	}
	return false
}

// spareLoad is at least what a site has left of its cores, beside the parts that have a site.
func (f *fitter) spareLoad(c choice, undecided []int) (load int) {
	classes := f.snapshot.Inventory.ClassesAt(c.site.ID)
	for i := range classes {
		load += f.snapshot.freeLoad(c.site, &classes[i], f.held(c.site))
	}
	for _, part := range f.order[:len(f.order)-len(undecided)] {
		if f.chosen[part].site == c.site {
			load -= f.demand.parts[part].leastLoad(f.chosen[part])
		}
	}
	return load
}

// ranked orders a part's sites by its policy.
func (f *fitter) ranked(n need, counted allotment, undecided []int) []choice {
	if len(n.choices) == 1 {
		return n.choices
	}
	choices := coalloc.Rank(n.policy, n.choices, func(c choice) coalloc.Standing {
		standing := coalloc.Standing{Free: f.room(n, c, counted, undecided)}
		if n.policy == models.FewestSites {
			standing.FreeAtFirst = f.room(n, c, allotment{capacity: counted.capacity}, f.order)
		}
		if n.datasets != nil {
			_, standing.Transfer = f.snapshot.lacks(f.demand, n, c.site, f.held(c.site).Start)
		}
		return standing
	})
	// A site that cannot reserve guarantees nothing, which only data that is near may make up for.
	claims := func(c choice) bool { return c.site.Claims() }
	if n.datasets != nil || !slices.ContainsFunc(choices, claims) {
		return choices
	}
	last := slices.DeleteFunc(slices.Clone(choices), func(c choice) bool { return !claims(c) })
	return append(slices.DeleteFunc(slices.Clone(choices), claims), last...)
}

// room counts a site's spare instances or hosts, leaving out the hosts with GPUs that the part did not ask for.
func (f *fitter) room(n need, c choice, counted allotment, undecided []int) (hosts int) {
	if n.Instances > 0 {
		return f.spareLoad(c, undecided) / n.instanceLoad(c.site)
	}
	for _, class := range c.classes {
		if class.GPUs == 0 || n.GPUs > 0 {
			hosts += counted.spare(class)
		}
	}
	return hosts
}

func (f *fitter) finish(shares []share) bool {
	if !f.countOnly && f.demand.reads && !f.bookData() {
		return false
	}
	seats := f.seating || !f.countOnly && f.countsMayMislead()
	if seats && !f.seatSomehow(shares) {
		f.seatingFailed = true
		return false
	}
	f.fit = Fit{Span: f.span, Parts: make([]Usage, len(f.chosen))}
	if seats {
		f.fit.seated = f
	}
	for i := range f.supply.transfers {
		f.fit.Moves = append(f.fit.Moves, MoveOf(f.snapshot.Inventory, &f.supply.transfers[i]))
	}
	for i := range f.demand.parts {
		n := &f.demand.parts[i]
		f.fit.Parts[i] = Usage{Site: f.chosen[i].site, Cores: n.Instances * n.Cores, GPUs: n.Instances * n.GPUs}
		if c := f.chosen[i]; !f.countOnly && n.outweighsCores(c.classes) {
			f.fit.Parts[i].MemoryCores = f.snapshot.Inventory.MemoryCores(f.draft.fresh(i))
		}
		if !f.countOnly && n.Instances > 0 && f.chosen[i].site.Rules != nil {
			f.fit.Parts[i].Instances = f.draft.fresh(i)
		}
	}
	for _, s := range shares {
		if s.hosts > 0 {
			usage := &f.fit.Parts[s.part]
			usage.Cores, usage.GPUs = usage.Cores+s.hosts*s.class.Cores, usage.GPUs+s.hosts*s.class.GPUs
			usage.Shares = append(usage.Shares, Share{s.class, s.hosts})
		}
	}
	return true
}

func (f *fitter) countsMayMislead() bool {
	return f.hasInstances || f.hasImages || slices.ContainsFunc(f.chosen, func(c choice) bool {
		return c.site.Settings.Lending.MaxHosts > 0 || f.snapshot.immovableAfter(c.site.ID, f.held(c.site).Start)
	})
}

// seatSomehow tries again because seating is greedy: instances of unlike shapes may fit in
// the other order, and the hosts that have an image may be the ones that others cannot spare.
func (f *fitter) seatSomehow(shares []share) bool {
	backward := slices.Clone(f.order)
	slices.Reverse(backward)
	return f.seat(shares, f.order, false) ||
		len(backward) > 1 && f.seat(shares, backward, false) ||
		f.hasImages && f.seat(shares, f.order, true)
}

// seat does whole hosts first, since the counts were for them.
func (f *fitter) seat(shares []share, order []int, ignoreCaches bool) (ok bool) {
	f.draft, ok = draft{Snapshot: f.snapshot, spent: &f.effort, ignoreCaches: ignoreCaches}, true
	for _, wholeHosts := range []bool{true, false} {
		for _, part := range order {
			n, c := f.demand.parts[part], f.chosen[part]
			hold := models.Hold{Span: f.held(c.site), SiteID: c.site.ID, Part: part, Inputs: f.inputsOf(part)}
			if n.version != nil {
				hold.VersionID = n.version.ID
			}
			switch {
			case wholeHosts && n.Hosts > 0:
				f.draft, ok = f.draft.seatHosts(hold, slices.DeleteFunc(slices.Clone(shares), func(s share) bool { return s.part != part || s.hosts == 0 }))
			case !wholeHosts && n.Instances > 0 && c.Evenly:
				f.draft, ok = f.draft.seatEvenly(hold, n.instanceAt(c), n.Instances, c.classes)
			case !wholeHosts && n.Instances > 0:
				f.draft, ok = f.draft.seatInstances(hold, n.instanceAt(c), n.Instances, c.classes)
			}
			if !ok {
				return false
			}
		}
	}
	overLent := func(c choice) bool { return f.draft.overLent(c.site, f.held(c.site)) }
	return !slices.ContainsFunc(f.chosen, overLent) && (!f.hasImages || f.bookStaging())
}
