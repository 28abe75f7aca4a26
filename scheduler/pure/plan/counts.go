package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

var immovable = []kind{pinned, shared, closed}

// immovableAfter reports whether anything that cannot be re-seated begins at
// the site after a time. If nothing does, what fits by count can be seated.
func (s *Snapshot) immovableAfter(site models.ID, t models.Time) bool {
	indexes := s.hostHolds[site]
	return slices.ContainsFunc(immovable, func(k kind) bool { return indexes[k].StartsAfter(t) })
}

// freeByReseating is the most hosts of a class that re-seating could free for a whole span.
func (s *Snapshot) freeByReseating(class *models.Class, span models.Span) int {
	free := s.FreeHosts(*class, span)
	if free > 0 && s.immovableAfter(class.SiteID, span.Start) {
		free = min(free, s.untouched(class, span, immovable...))
	}
	return free
}

// untouched counts the hosts of a class that no hold of some kinds names during a span.
func (s *Snapshot) untouched(class *models.Class, span models.Span, by ...kind) int {
	free := bitsOf(class.Hosts)
	for h := range s.occupying(class.SiteID, span, by...) {
		free.remove(h.Hosts)
	}
	return free.count()
}
