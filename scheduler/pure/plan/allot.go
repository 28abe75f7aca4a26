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
	// rank is its place among all the parts' classes: part by part, the scarce classes last.
	rank int
}

// allotment counts hosts out to parts. Where parts compete for classes it is a
// maximum flow, so it finds a way if there is one.
type allotment struct {
	// capacity is how many hosts of a class can be had.
	capacity func(*models.Class) int
	parts    []allotted
	// shares are in order of rank. There is one only for a class that a part has had hosts of.
	shares []share
	// taken adds them up, by the class's index.
	taken []int
}

// allotted is a part with the classes that it may use.
type allotted struct {
	part      int
	classes   []*models.Class
	firstRank int
}

// with adds a part, moving the others between their classes if need be.
func (a allotment) with(part, hosts int, classes []*models.Class) (allotment, bool) {
	if hosts == 0 {
		return a, true
	}
	added := allotted{part: part, classes: classes}
	if last := len(a.parts) - 1; last >= 0 {
		added.firstRank = a.parts[last].firstRank + len(a.parts[last].classes)
	}
	a.parts, a.shares, a.taken = append(slices.Clip(a.parts), added), slices.Clone(a.shares), slices.Clone(a.taken)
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
func (a *allotment) find(part, wanted int, visited map[*models.Class]bool) (found int) {
	p := a.parts[slices.IndexFunc(a.parts, func(p allotted) bool { return p.part == part })]
	for i := 0; i < len(p.classes) && found < wanted; i++ {
		n := min(wanted-found, a.spare(p.classes[i]))
		a.give(share{part, p.classes[i], n, p.firstRank + i})
		found += n
	}
	for i, class := range p.classes {
		if found == wanted || a.takenOf(class) == 0 || visited[class] {
			continue
		}
		visited[class] = true
		for _, theirs := range slices.Clone(a.shares) {
			if theirs.class != class || theirs.part == part || theirs.hosts == 0 || found == wanted {
				continue
			}
			n := a.find(theirs.part, min(wanted-found, theirs.hosts), visited)
			a.give(share{theirs.part, class, -n, theirs.rank})
			a.give(share{part, class, n, p.firstRank + i})
			found += n
		}
	}
	return found
}

// give adds to a part's share of a class.
func (a *allotment) give(more share) {
	if more.hosts == 0 {
		return
	}
	i, has := slices.BinarySearchFunc(a.shares, more.rank, func(s share, rank int) int { return s.rank - rank })
	if has {
		a.shares[i].hosts += more.hosts
	} else {
		a.shares = slices.Insert(a.shares, i, more)
	}
	if missing := more.class.Index + 1 - len(a.taken); missing > 0 {
		a.taken = append(a.taken, make([]int, missing)...)
	}
	a.taken[more.class.Index] += more.hosts
}

func (a *allotment) takenOf(class *models.Class) int {
	if class.Index >= len(a.taken) {
		return 0
	}
	return a.taken[class.Index]
}

func (a *allotment) spare(class *models.Class) int { return a.capacity(class) - a.takenOf(class) }
