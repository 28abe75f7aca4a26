// Package coalloc chooses sites for work that may go to several: one booking at a time under a
// policy, or many at once. It also has the timetable for claiming hosts that cannot be reserved.
// The portal and replay both drive it. It knows sites only as numbers, and nothing of the calendar.
//
// Close-to-files and incremental claiming follow Mohamed and Epema's KOALA (doi:10.1007/11508380_65).
package coalloc

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Standing is what a policy knows of a site when it places one part.
type Standing struct {
	// Free is how much of the part the site could take now.
	Free int
	// FreeAtFirst is the same before any part of the booking was placed.
	FreeAtFirst int
	// Transfer is how long the part's datasets take to get there from the best replicas. It is zero if they are there.
	Transfer models.Seconds
}

// Rank gives a part's sites in the order in which a policy tries them. Ties keep their order.
// It is for a planner that has its own test of what fits; Place does the whole job on counts.
func Rank[Site any](policy models.CoAllocation, sites []Site, standing func(Site) Standing) []Site {
	type entry struct {
		site Site
		Standing
	}
	entries := make([]entry, len(sites))
	for i, site := range sites {
		entries[i] = entry{site, standing(site)}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		switch policy {
		case models.FewestSites:
			return cmp.Compare(b.FreeAtFirst, a.FreeAtFirst)
		case models.CloseToFiles:
			return cmp.Or(cmp.Compare(a.Transfer, b.Transfer), cmp.Compare(b.Free, a.Free))
		default:
			return cmp.Compare(b.Free, a.Free)
		}
	})
	ranked := make([]Site, len(sites))
	for i, e := range entries {
		ranked[i] = e.site
	}
	return ranked
}

// Divide says how much of a part each of some ranked sites takes, given what is free at each. The first
// that has room takes it all. If none has, a splittable part fills them in order. It gives nil if the part does not fit.
func Divide(size int, splittable bool, free []int) []int {
	taken := make([]int, len(free))
	if i := slices.IndexFunc(free, func(n int) bool { return n >= size }); i >= 0 {
		taken[i] = size
		return taken
	}
	for i := 0; splittable && i < len(free); i++ {
		taken[i] = min(size, max(0, free[i]))
		size -= taken[i]
		if size == 0 {
			return taken
		}
	}
	return nil
}

// Part is some hosts or tasks that are to be placed.
type Part struct {
	Size       int
	Splittable bool
	// Choices are the sites that it may go to, each once: one if it names its site, and none that it is barred from.
	Choices []Choice
}

// Choice is a site that a part may go to.
type Choice struct {
	// Site is an index into what is free.
	Site int
	// Transfer is as in Standing.
	Transfer models.Seconds
}

// Share is what one site takes of a part.
type Share struct {
	Choice
	Size int
}

// Place gives each part's shares, in the parts' order, or nil unless all fit. Parts that have no choice are set
// aside first, and the others follow largest first. No choice is taken back, so it may miss a tight fit.
func Place(policy models.CoAllocation, parts []Part, free []int) [][]Share {
	order := make([]int, len(parts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := parts[i], parts[j]
		return cmp.Or(cmp.Compare(min(len(a.Choices), 2), min(len(b.Choices), 2)), cmp.Compare(b.Size, a.Size))
	})
	left, shares := slices.Clone(free), make([][]Share, len(parts))
	for _, i := range order {
		ranked := Rank(policy, parts[i].Choices, func(c Choice) Standing { return Standing{left[c.Site], free[c.Site], c.Transfer} })
		room := make([]int, len(ranked))
		for k, c := range ranked {
			room[k] = left[c.Site]
		}
		taken := Divide(parts[i].Size, parts[i].Splittable, room)
		if taken == nil {
			return nil
		}
		for k, size := range taken {
			if size > 0 {
				left[ranked[k].Site] -= size
				shares[i] = append(shares[i], Share{ranked[k], size})
			}
		}
	}
	return shares
}
