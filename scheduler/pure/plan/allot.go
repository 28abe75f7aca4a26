package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// share is some hosts of one class, counted out to one part.
type share struct {
	part  int
	class *models.Class
	hosts int
}

// allotment counts hosts out to parts. Where parts compete for classes it is a
// maximum flow, so it finds a way if there is one.
type allotment struct {
	// capacity is how many hosts of a class can be had.
	capacity func(*models.Class) int
	// shares has an entry for every class that a part may use, the scarce ones last.
	shares []share
}

// with adds a part, moving the others between their classes if need be.
func (a allotment) with(part, hosts int, classes []*models.Class) (allotment, bool) {
	a.shares = slices.Clone(a.shares)
	for _, class := range classes {
		a.shares = append(a.shares, share{part, class, 0})
	}
	for hosts > 0 {
		found := a.find(part, hosts, map[*models.Class]bool{})
		if found == 0 {
			return a, false
		}
		hosts -= found
	}
	return a, true
}

// find gives a part up to the wanted number of hosts more: spare ones first,
// then those of parts that can find others.
func (a allotment) find(part, wanted int, visited map[*models.Class]bool) (found int) {
	for i := range a.shares {
		if s := &a.shares[i]; s.part == part && found < wanted {
			n := min(wanted-found, a.spare(s.class))
			s.hosts, found = s.hosts+n, found+n
		}
	}
	for i := range a.shares {
		mine := &a.shares[i]
		if mine.part != part || visited[mine.class] || found == wanted {
			continue
		}
		visited[mine.class] = true
		for j := range a.shares {
			if theirs := &a.shares[j]; theirs.class == mine.class && theirs.part != part && theirs.hosts > 0 {
				n := a.find(theirs.part, min(wanted-found, theirs.hosts), visited)
				theirs.hosts, mine.hosts, found = theirs.hosts-n, mine.hosts+n, found+n
			}
		}
	}
	return found
}

func (a allotment) spare(class *models.Class) int {
	spare := a.capacity(class)
	for _, s := range a.shares {
		if s.class == class {
			spare -= s.hosts
		}
	}
	return spare
}
