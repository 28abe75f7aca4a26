package coalloc_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// twoSites has four hosts of speed 2 and four of speed 1.
func twoSites(uplink float64) (*coalloc.Federation, []int) {
	return &coalloc.Federation{
		Classes: []coalloc.Class{{Site: 0, Speed: 2}, {Site: 1, Speed: 1}},
		Uplinks: []coalloc.Uplink{{Capacity: uplink}, {Capacity: uplink}},
	}, []int{4, 4}
}

func selected(t *testing.T, f *coalloc.Federation, jobs ...coalloc.Job) coalloc.Selection {
	t.Helper()
	s := f.Select()
	for i, j := range jobs {
		var ok bool
		if s, ok = s.With(j); !ok {
			t.Fatalf("job %d was not selected", i)
		}
	}
	return s
}

func TestTheRunTimeModel(t *testing.T) {
	f, _ := twoSites(100)
	j := &coalloc.Job{Tasks: 5, Base: 1000, Computing: 0.6, Bandwidth: 100}
	for _, c := range []struct {
		placement coalloc.Placement
		want      float64
	}{{[]int{5, 0}, 700}, {[]int{0, 5}, 1000}, {[]int{4, 1}, 1000}, {[]int{3, 2}, 1200}} {
		if got := f.RunTime(j, c.placement); !same(got, c.want) {
			t.Errorf("%v runs for %g, want %g", c.placement, got, c.want)
		}
	}
}

func TestFastHostsGoToTheJobThatGainsMost(t *testing.T) {
	f, hosts := twoSites(1000)
	s := selected(t, f,
		coalloc.Job{Tasks: 3, Base: 1000, Computing: 0.1, Splittable: true, Room: hosts},
		coalloc.Job{Tasks: 3, Base: 1000, Computing: 0.9, Splittable: true, Room: hosts})
	// The first could have a fast host too, but would gain nothing by the split.
	if got, want := s.Improve(t.Context(), s.Greedy()), (coalloc.Allocation{{0, 3}, {3, 0}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAJobThatOverloadsRunsAloneOnItsUplinks(t *testing.T) {
	f, hosts := twoSites(100)
	heavy := coalloc.Job{Tasks: 6, Base: 1000, Computing: 0.5, Bandwidth: 100, Splittable: true, Room: hosts}
	heavy.Alone = f.Overloads(heavy, hosts)
	if !heavy.Alone {
		t.Fatal("four tasks and two send 160 Mb/s")
	}
	s := selected(t, f, heavy)
	if got := s.Total(s.Greedy()); !same(got, 1300) {
		t.Errorf("it runs for %g, want 1300", got)
	}
	f.Uplinks[1].Load = 1
	if _, ok := f.Select().With(heavy); ok {
		t.Error("it was selected beside another job's load")
	}
}

func TestOneJobGetsItsBestPlacementIfItHasAny(t *testing.T) {
	r, alone := rand.New(rand.NewPCG(2, 2)), 0
	for range 5000 {
		f, hosts := drawFederation(r)
		job := drawJob(r, &f, hosts)
		want := exhaustive(&coalloc.Problem{Federation: f, Jobs: []coalloc.Job{job}}, nil)
		s, ok := f.Select().With(job)
		if ok == math.IsInf(want, 1) || ok && !same(total(&s.Problem, s.Greedy()), want) {
			t.Fatalf("%+v on %+v: selected %t, in %v; the best takes %g", job, f, ok, s.Greedy(), want)
		}
		if ok && job.Alone {
			alone++
		}
	}
	if alone < 20 {
		t.Errorf("only %d jobs overloaded an uplink", alone)
	}
}

func TestLocalSearchKeepsTheRulesAndNeverLosesToGreedy(t *testing.T) {
	r, improved, optimal := rand.New(rand.NewPCG(3, 3)), 0, 0
	const cases = 400
	for range cases {
		s := drawSelection(r)
		found := s.Improve(t.Context(), s.Greedy())
		greedy, searched, best := total(&s.Problem, s.Greedy()), total(&s.Problem, found), exhaustive(&s.Problem, nil)
		if math.IsInf(greedy, 1) || searched > greedy+1e-6 || !same(s.Total(found), searched) || s.Unbeatable(found) && !same(searched, best) {
			t.Fatalf("%+v: greedy takes %g, local search %g in %v, and the best %g", s.Problem, greedy, searched, found, best)
		}
		if searched < greedy-1e-6 {
			improved++
		}
		if same(searched, best) {
			optimal++
		}
	}
	t.Logf("local search improved %d of %d, and %d were the best", improved, cases, optimal)
	if improved == 0 || optimal < cases*9/10 {
		t.Fail()
	}
}

func TestABadSolverCostsNothing(t *testing.T) {
	f, hosts := twoSites(100)
	s := selected(t, f,
		coalloc.Job{Tasks: 3, Base: 1000, Computing: 0.9, Bandwidth: 200, Splittable: true, Room: hosts},
		coalloc.Job{Tasks: 2, Base: 1000, Computing: 0.1, Room: hosts})
	found := s.Improve(t.Context(), s.Greedy())
	says := func(a, b, c, d float64) coalloc.Solver {
		return func(context.Context, string) (map[string]float64, error) {
			return map[string]float64{"x_0_0": a, "x_0_1": b, "x_1_0": c, "x_1_1": d}, nil
		}
	}
	for why, solver := range map[string]coalloc.Solver{
		"no solver is installed": nil,
		"failed: no memory":      func(context.Context, string) (map[string]float64, error) { return nil, errors.New("no memory") },
		"0 of its 3 tasks":       says(0, 0, 0, 0),
		"not free":               says(3, 0, 2, 0),
		"job 2 is split":         says(3, 0, 1, 1),
		"over its capacity":      says(2, 1, 2, 0),
		"2.5 tasks":              says(2.5, 0.5, 0, 2),
		"NaN tasks":              says(math.NaN(), 0, 0, 2),
		"1e+30 tasks":            says(1e30, 0, 0, 2),
	} {
		if got := s.Solve(t.Context(), solver, found); got.Unsolved == nil || !strings.Contains(got.Unsolved.Error(), why) || !reflect.DeepEqual(got.Allocation, found) {
			t.Errorf("%s: got %v", why, got)
		}
	}
	if got := s.Solve(t.Context(), says(3, 0, 0, 2), found); got.Unsolved != nil {
		t.Errorf("a good answer was refused: %v", got.Unsolved)
	}

	ctx, timeUp := context.WithCancel(t.Context())
	hangs := func(context.Context, string) (map[string]float64, error) {
		timeUp()
		<-t.Context().Done()
		return nil, nil
	}
	if got := s.Solve(ctx, hangs, found); got.Unsolved == nil || !reflect.DeepEqual(got.Allocation, found) {
		t.Errorf("a solver that heeds no deadline: got %v", got)
	}
}

func TestAHugeProgramIsNotWritten(t *testing.T) {
	f, _ := twoSites(1e9)
	s := selected(t, f, coalloc.Job{Tasks: 1_000_000, Base: 1, Computing: 1, Bandwidth: 1, Splittable: true, Room: []int{900_000, 900_000}})
	never := func(context.Context, string) (map[string]float64, error) { return nil, errors.New("it was asked") }
	if got := s.Solve(t.Context(), never, s.Greedy()); !strings.Contains(got.Unsolved.Error(), "too large") {
		t.Errorf("got %v", got)
	}
}
