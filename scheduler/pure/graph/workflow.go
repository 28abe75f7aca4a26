// Package graph checks the graph of a workflow, and says in which order to place its items.
// It knows nothing of the calendar.
package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Edge leads to an item that must end first.
type Edge struct {
	Item   int
	AnyEnd bool
}

// Graph is a workflow's items, with no cycle among them.
type Graph struct {
	// Before has what each item depends on.
	Before [][]Edge
	// Tail is the longest chain of what depends on each item, which must still fit before the deadline.
	Tail []models.Seconds
	// Order has every item after those that it depends on, and otherwise the longest chain first.
	Order []int
}

// Field is the path of an item's field.
func Field(item int, field string) string { return fmt.Sprintf("bookings[%d].%s", item, field) }

// New reads items that have some lengths. The error is models.Invalid.
func New(items []models.WorkflowItem, lengths []models.Seconds) (*Graph, error) {
	g := &Graph{Before: make([][]Edge, len(items)), Tail: make([]models.Seconds, len(items))}
	if err := g.connect(items); err != nil {
		return nil, err
	}
	sorted, cycle := g.sort()
	if cycle != nil {
		var names []string
		for _, i := range cycle {
			names = append(names, items[i].Name)
		}
		return nil, models.InvalidField(Field(cycle[0], "after"), "these wait for each other in a cycle: %s; take one of them out of it", strings.Join(names, " → "))
	}
	for _, i := range slices.Backward(sorted) {
		for _, e := range g.Before[i] {
			g.Tail[e.Item] = max(g.Tail[e.Item], lengths[i]+g.Tail[i])
		}
	}
	// An item's chain is never shorter than that of one that depends on it, so a stable sort keeps those in order.
	slices.SortStableFunc(sorted, func(a, b int) int { return cmp.Compare(lengths[b]+g.Tail[b], lengths[a]+g.Tail[a]) })
	g.Order = sorted
	return g, nil
}

func (g *Graph) connect(items []models.WorkflowItem) error {
	var invalid models.Invalid
	index, pairs := map[string]int{}, 0
	for i, item := range items {
		if _, taken := index[item.Name]; taken {
			invalid.Add(Field(i, "name"), "two bookings are called “%s”; give each a name of its own", item.Name)
		}
		index[item.Name] = i
	}
	for i, item := range items {
		for n, name := range slices.Concat(item.After, item.AfterAny) {
			before, known := index[name]
			e := Edge{before, n >= len(item.After)}
			field := Field(i, "after")
			if e.AnyEnd {
				field = Field(i, "after_any")
			}
			switch {
			case !known:
				invalid.Add(field, "the workflow has no booking called “%.200s”; use the name of one of the others", name)
			case slices.ContainsFunc(g.Before[i], func(had Edge) bool { return had.Item == before }):
				invalid.Add(field, "“%s” is named twice; name it once", name)
			default:
				g.Before[i], pairs = append(g.Before[i], e), pairs+item.Size()*items[before].Size()
			}
		}
	}
	if pairs > models.MaxDependencies {
		invalid.Add("bookings", "a workflow has at most %d dependencies, and this has %d, since each run of a sweep counts; put one short booking between the sweeps",
			models.MaxDependencies, pairs)
	}
	return invalid.Err()
}

// sort puts each item after those that it depends on, or finds a cycle, which it gives in the order of running and with its first item last again.
func (g *Graph) sort() (sorted, cycle []int) {
	var path []int
	var visit func(int)
	visit = func(i int) {
		if cycle != nil || slices.Contains(sorted, i) {
			return
		}
		if from := slices.Index(path, i); from >= 0 {
			cycle = append(slices.Clone(path[from:]), i)
			slices.Reverse(cycle)
			return
		}
		path = append(path, i)
		for _, e := range g.Before[i] {
			visit(e.Item)
		}
		path, sorted = path[:len(path)-1], append(sorted, i)
	}
	for i := range g.Before {
		visit(i)
	}
	return sorted, cycle
}
