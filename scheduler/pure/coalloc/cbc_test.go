//go:build full

package coalloc_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/berth-portal/berth/jobs/cbc"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

func TestTheProgramsAnswerEqualsExhaustiveSearch(t *testing.T) {
	solver := cbc.Find()
	if solver == nil {
		t.Fatal("install coinor-cbc")
	}
	// Most cases are easy, so all those are kept in which local search misses the best, and some in which a job runs alone.
	r, missed, alone := rand.New(rand.NewPCG(4, 4)), 0, 0
	for i := 0; missed < 25; i++ {
		s := drawSelection(r)
		found, best := s.Improve(t.Context(), s.Greedy()), exhaustive(&s.Problem, nil)
		switch {
		case !same(s.Total(found), best):
			missed++
		case s.Jobs[0].Alone && alone < 25:
			alone++
		case i >= 50:
			continue
		}
		// The program's own answer is judged before local search has touched it.
		var own coalloc.Allocation
		answer := s.Solve(t.Context(), func(ctx context.Context, program string) (map[string]float64, error) {
			values, err := solver(ctx, program)
			for j := range s.Jobs {
				own = append(own, nil)
				for c := range s.Classes {
					own[j] = append(own[j], int(math.Round(values[fmt.Sprintf("x_%d_%d", j, c)])))
				}
			}
			return values, err
		}, found)
		if got := total(&s.Problem, answer.Allocation); !same(total(&s.Problem, own), best) || !same(got, best) || got > s.Total(s.Greedy())+1e-6 {
			t.Fatalf("%+v: the program gave %v and the answer is %v, which takes %g; the best takes %g", s.Problem, own, answer, got, best)
		}
	}
	if alone == 0 {
		t.Error("no job ran alone")
	}
}
