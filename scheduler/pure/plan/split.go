package plan

import (
	"cmp"
	"slices"
	"sort"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// splits reports whether the part may span sites.
func (n need) splits() bool { return n.Splittable && n.Site == "" }

// Whole gives the demand with none of its parts to be split.
func (d Demand) Whole() Demand {
	d.splits = false
	return d
}

// at gives some of a part at one site.
func (n need) at(c choice, amount int) need {
	n = n.resized(amount)
	n.choices = []choice{c}
	return n
}

// sited is a part, or one site's share of it, with the part's place in the request.
type sited struct {
	need
	origin int
}

// split is for a demand that does not fit with each part at one site. Those that cannot be split are
// placed first. The others follow, largest first, each divided by its policy over what the sites have left.
func (f *fitter) split() bool {
	var placed, waiting []sited
	for i, n := range f.demand.parts {
		if n.splits() {
			waiting = append(waiting, sited{n, i})
		} else {
			placed = append(placed, sited{n, i})
		}
	}
	whole, ok := f.try(placed, false)
	if !ok {
		return false
	}
	for i := range placed {
		placed[i].choices = []choice{whole.chosen[i]}
	}
	slices.SortStableFunc(waiting, func(a, b sited) int { return cmp.Compare(b.amount(), a.amount()) })
	for _, part := range waiting {
		shares := f.divide(part, placed)
		placed = append(placed, shares...)
		if shares == nil || len(placed) > models.MaxParts {
			return false
		}
	}
	slices.SortStableFunc(placed, func(a, b sited) int { return a.origin - b.origin })
	all, ok := f.try(placed, f.seating)
	if ok {
		f.fit, f.draft, f.supply = all.fit, all.draft, all.supply
		f.fit.needs = all.demand.parts
		for _, p := range placed {
			f.fit.Split = append(f.fit.Split, p.asked)
		}
	}
	return ok
}

func (f *fitter) divide(part sited, beside []sited) (shares []sited) {
	free := map[*models.Site]int{}
	ranked := coalloc.Rank(part.policy, part.choices, func(c choice) coalloc.Standing {
		free[c.site] = f.mostAt(part, c, beside)
		standing := coalloc.Standing{Free: free[c.site], FreeAtFirst: free[c.site]}
		if part.policy == models.FewestSites && len(beside) > 0 {
			standing.FreeAtFirst = f.mostAt(part, c, nil)
		}
		_, standing.Transfer = f.snapshot.lacks(f.demand, part.need, c.site, f.held(c.site).Start)
		return standing
	})
	room := make([]int, len(ranked))
	for i, c := range ranked {
		room[i] = free[c.site]
	}
	for i, amount := range coalloc.Divide(part.amount(), true, room) {
		if amount == 0 {
			continue
		}
		share := sited{part.at(ranked[i], amount), part.origin}
		if amount < part.amount() {
			share.asked.Site, share.asked.Splittable, share.asked.SplitOf = ranked[i].site.Name, false, part.amount()
		}
		shares = append(shares, share)
	}
	return shares
}

// mostAt is how much of a part fits at a site, with its data and its image there in time.
func (f *fitter) mostAt(part sited, c choice, beside []sited) int {
	return sort.Search(min(part.amount(), part.capacity(c.site, c.classes)), func(i int) bool {
		_, fits := f.try(append(slices.Clip(beside), sited{need: part.at(c, i+1)}), false)
		return !fits
	})
}

// try fits other parts at the same start, and counts what that took and taught as its own.
func (f *fitter) try(parts []sited, seating bool) (*fitter, bool) {
	d := f.demand.Whole()
	d.parts = make([]need, len(parts))
	for i, p := range parts {
		d.parts[i] = p.need
	}
	other := f.snapshot.fitter(d, f.span.Start)
	other.seating, other.countOnly = seating, f.countOnly
	ok := other.run()
	f.effort, f.stagedBy, f.late = f.effort+other.effort, min(f.stagedBy, other.stagedBy), cmp.Or(f.late, other.late)
	return other, ok
}
