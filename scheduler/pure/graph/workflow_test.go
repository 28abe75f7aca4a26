package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/graph"
)

// longest tries every path from an item to those that depend on it. It gives -1 if one never ends.
func longest(items []models.WorkflowItem, lengths []models.Seconds, from, depth int) (most models.Seconds) {
	if depth > len(items) {
		return -1
	}
	for i, item := range items {
		if slices.Contains(item.After, items[from].Name) {
			rest := longest(items, lengths, i, depth+1)
			if rest < 0 {
				return -1
			}
			most = max(most, lengths[i]+rest)
		}
	}
	return most
}

func TestGraphsAgreeWithTryingEveryPath(t *testing.T) {
	cycles := 0
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		items, lengths := make([]models.WorkflowItem, 1+r.IntN(6)), []models.Seconds{}
		for i := range items {
			items[i].Name, lengths = fmt.Sprint(i), append(lengths, models.Seconds(r.IntN(4)))
			for j := range items {
				if r.IntN(6) == 0 && (i != j || r.IntN(4) == 0) {
					items[i].After = append(items[i].After, fmt.Sprint(j))
				}
			}
		}
		var tails []models.Seconds
		for i := range items {
			tails = append(tails, longest(items, lengths, i, 0))
		}
		g, err := graph.New(items, lengths)
		if (err != nil) != slices.Contains(tails, -1) {
			t.Fatalf("seed %d: %v, with tails %v", seed, err, tails)
		}
		if err != nil {
			cycles++
			shown := strings.Split(err.Error()[strings.Index(err.Error(), "cycle: ")+7:strings.Index(err.Error(), ";")], " → ")
			for n := 1; n < len(shown); n++ {
				if !slices.Contains(items[shown[n][0]-'0'].After, shown[n-1]) || shown[0] != shown[len(shown)-1] {
					t.Fatalf("seed %d: %v is no cycle of %v", seed, shown, items)
				}
			}
			continue
		}
		if !slices.Equal(g.Tail, tails) || len(g.Order) != len(items) {
			t.Fatalf("seed %d: tails %v in the order %v, want %v", seed, g.Tail, g.Order, tails)
		}
		for place, i := range g.Order {
			for _, e := range g.Before[i] {
				if !slices.Contains(g.Order[:place], e.Item) {
					t.Fatalf("seed %d: %d is placed before %d", seed, i, e.Item)
				}
			}
		}
	}
	if cycles < 50 || cycles > 450 {
		t.Errorf("%d of the graphs had cycles, which tests too little of one kind", cycles)
	}
}
