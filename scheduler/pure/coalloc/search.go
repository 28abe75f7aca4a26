package coalloc

import (
	"cmp"
	"context"
	"slices"
)

// maxJobs is the most that are placed at once. More can be selected once those have started.
const maxJobs = 32

// Selection is some jobs of a queue that are to start now. It is a value, so going back is keeping the earlier one.
type Selection struct {
	Problem
	// witness shows that they fit together, with no uplink over capacity.
	witness Allocation
}

// Select begins a selection. The queue offers it jobs in its own order.
func (f *Federation) Select() Selection { return Selection{Problem: Problem{Federation: *f}} }

// Full reports whether it takes no more jobs, whatever is free.
func (s Selection) Full() bool { return len(s.Jobs) == maxJobs }

// With adds a job, if that fits beside the others. It never fails for a first job that can be placed at all.
func (s Selection) With(j Job) (Selection, bool) {
	if s.Full() {
		return s, false
	}
	with := Problem{s.Federation, append(slices.Clip(s.Jobs), j)}
	if a := with.admit(s.witness); a != nil {
		return Selection{with, a}, true
	}
	return s, false
}

// admit extends an allocation to the last job. If the others are in its way it begins again, with that one first.
func (p *Problem) admit(a Allocation) Allocation {
	last, hosts := len(a), 0
	for _, room := range p.Jobs[last].Room {
		hosts += room
	}
	if hosts < p.Jobs[last].Tasks {
		return nil
	}
	a = append(slices.Clone(a), nil)
	a[last] = p.best(a, last)
	if a[last] != nil {
		return a
	}
	if last == 0 {
		return nil
	}
	return p.greedy(append([]int{last}, p.largestFirst(last)...))
}

func (p *Problem) largestFirst(jobs int) []int {
	order := upTo(jobs)
	slices.SortStableFunc(order, func(i, j int) int { return p.Jobs[j].Tasks - p.Jobs[i].Tasks })
	return order
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// greedy gives each job in turn the best of what is left. It gives nil if any finds nothing.
func (p *Problem) greedy(order []int) Allocation {
	a := make(Allocation, len(p.Jobs))
	if !p.placeInTurn(a, order...) {
		return nil
	}
	return a
}

func (p *Problem) placeInTurn(a Allocation, jobs ...int) bool {
	for _, j := range jobs {
		a[j] = p.best(a, j)
		if a[j] == nil {
			return false
		}
	}
	return true
}

// Greedy is the best of placing the jobs one at a time: in the queue's order, largest first, or by what each gains from a fast host.
func (s Selection) Greedy() Allocation {
	all, byGain := upTo(len(s.Jobs)), upTo(len(s.Jobs))
	gain := func(j int) float64 { return s.Jobs[j].Base * s.Jobs[j].Computing / float64(s.Jobs[j].Tasks) }
	slices.SortStableFunc(byGain, func(i, j int) int { return cmp.Compare(gain(j), gain(i)) })
	best := s.witness
	for _, order := range [][]int{byGain, s.largestFirst(len(all))} {
		if a := s.greedy(order); a != nil && s.cost(a, all...).below(s.cost(best, all...)) {
			best = a
		}
	}
	return best
}

// maxSweeps bounds local search, which seldom needs more than three.
const maxSweeps = 20

// Improve is local search: it takes out each job, and each pair, and puts them back where that is better. It stops early if the context ends.
func (p *Problem) Improve(ctx context.Context, a Allocation) Allocation {
	for sweep, improved := 0, true; improved && sweep < maxSweeps; sweep++ {
		improved = false
		for i := range a {
			for j := 0; j < len(a) && ctx.Err() == nil; j++ {
				moved, next := slices.Compact([]int{i, j}), slices.Clone(a)
				next[i], next[j] = nil, nil
				if p.placeInTurn(next, moved...) && p.cost(next, moved...).below(p.cost(a, moved...)) {
					a, improved = next, true
				}
			}
		}
	}
	return a
}

// Unbeatable reports whether every job runs as soon as it would with no other beside it, so that no solver could do better.
func (p *Problem) Unbeatable(a Allocation) bool {
	for j := range p.Jobs {
		if job := &p.Jobs[j]; p.RunTime(job, a[j]) > p.RunTime(job, p.best(make(Allocation, len(a)), j))+slack {
			return false
		}
	}
	return true
}
