package replay

import (
	"context"
	"math"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
	"github.com/berth-portal/berth/scheduler/pure/queuepolicy"
)

func (c Comparison) jointStrategies() (all []Strategy) {
	add := func(name string, baseline bool, open func(context.Context, *grid) starter) {
		all = append(all, Strategy{name, baseline, func(ctx context.Context, report reporter) (*summary, error) {
			g := newGrid(c.Testbed)
			return &g.sum, g.replay(c.Jobs, open(ctx, g), report)
		}})
	}
	for _, o := range baselineOrders() {
		for _, policy := range []models.CoAllocation{models.WorstFit, models.FewestSites} {
			add(o.name+", "+string(policy), true, func(_ context.Context, g *grid) starter { return &singleQueue{grid: g, order: o, policy: policy} })
		}
	}
	add("joint selection, fewest-sites on fastest hosts", false, func(_ context.Context, g *grid) starter { return newJointly(g, nil) })
	searching := func(solver coalloc.Solver) func(context.Context, *grid) starter {
		return func(ctx context.Context, g *grid) starter {
			return newJointly(g, func(s *coalloc.Selection) coalloc.Allocation { return c.allocate(ctx, solver, s, &g.sum) })
		}
	}
	add("joint, local search", false, searching(nil))
	if c.Solver != nil {
		add(models.SolverStrategy, false, searching(c.Solver))
	}
	return all
}

// allocate spares the solver the many sets that it could do nothing for.
func (c Comparison) allocate(ctx context.Context, solver coalloc.Solver, s *coalloc.Selection, sum *summary) coalloc.Allocation {
	found := s.Improve(ctx, s.Greedy())
	if solver == nil || s.Unbeatable(found) {
		return found
	}
	ctx, cancel := context.WithTimeout(ctx, coalloc.Limit)
	defer cancel()
	answer := s.Solve(ctx, solver, found)
	sum.Asked++
	if answer.Unsolved == nil {
		sum.Answered++
	}
	if math.Round(s.Total(answer.Allocation)) < math.Round(s.Total(found)) {
		sum.Bettered++
	}
	return answer.Allocation
}

// jointQueue is the portal's joint queue. It is its own queuepolicy.Machine: a job fits now if the count of all
// hosts leaves room for its estimate, and it can be placed beside those that the pass has selected.
type jointQueue struct {
	*grid
	// allocate is nil to place each job on the fastest hosts.
	allocate func(*coalloc.Selection) coalloc.Allocation

	queue    queuepolicy.Queue
	pool     *pool
	arrived  int64
	waiting  map[int64]*parallel
	selected coalloc.Selection
}

func newJointly(g *grid, allocate func(*coalloc.Selection) coalloc.Allocation) *jointQueue {
	return &jointQueue{grid: g, allocate: allocate, queue: queuepolicy.Queue{Policy: models.Joint}, pool: newPool(sum(g.hosts)), waiting: map[int64]*parallel{}}
}

func (s *jointQueue) submit(j *parallel) {
	s.arrived++
	s.waiting[s.arrived], j.model.Alone = j, s.Overloads(j.model, s.hosts)
	s.queue.Submit(j.queued(s.arrived))
}

func (s *jointQueue) ended(j *parallel) {
	if now := models.Time(s.now); j.expected > now {
		s.pool.add(models.Span{Start: now, End: j.expected}, -j.Width)
	}
	s.queue.Ran(j.ran(j.started, models.Seconds(models.Time(s.now)-j.started)))
}

func (s *jointQueue) pass() {
	s.pool.moveTo(models.Time(s.now))
	for more := true; more; more = s.selected.Full() {
		s.selected = s.carrying().Select()
		started := s.queue.QuickPass(s, s.pool.now)
		var allocation coalloc.Allocation
		if s.allocate != nil {
			allocation = s.allocate(&s.selected)
		}
		for i, queued := range started {
			j := s.waiting[queued.ID]
			delete(s.waiting, queued.ID)
			if s.allocate == nil {
				allocation = append(allocation, s.onFastest(j))
			}
			s.start(j, allocation[i])
			// Once it has hosts, their speed turns its estimate into an expected end.
			j.expected = s.pool.now + models.Time(s.RunTime(&j.model, allocation[i])) + 1
			s.pool.Release(queued, s.pool.now)
			s.pool.add(models.Span{Start: s.pool.now, End: j.expected}, j.Width)
		}
	}
}

// carrying gives the federation with what the running jobs keep of its uplinks.
func (s *jointQueue) carrying() *coalloc.Federation {
	f, loads := &coalloc.Federation{Classes: s.Classes}, make([]float64, len(s.Uplinks))
	for _, u := range s.Uplinks {
		f.Uplinks = append(f.Uplinks, coalloc.Uplink{Capacity: u.Capacity})
	}
	for _, j := range s.running {
		for site, tasks := range j.placement {
			loads[site] = j.model.Load(tasks)
		}
		f.Carry(loads)
	}
	return f
}

func (s *jointQueue) Fits(j *queuepolicy.Job, now models.Time) (fits bool) {
	fits = s.pool.Fits(j, now)
	if fits {
		_, fits = s.selected.With(s.waiting[j.ID].model)
	}
	return fits
}

// Earliest is only asked of a job that does not fit now, perhaps for want of an uplink. One that needs
// its uplinks to itself waits for all that use any, and any other for the first of them.
func (s *jointQueue) Earliest(j *queuepolicy.Job, from models.Time) models.Time {
	model := &s.waiting[j.ID].model
	first, last := models.Forever, from+1
	for _, other := range s.running {
		if model.Bandwidth > 0 && other.model.Bandwidth > 0 && slices.Max(other.placement) < other.Width {
			first, last = min(first, other.expected), max(last, other.expected)
		}
	}
	switch {
	case model.Alone:
		from = last
	case first < models.Forever && s.pool.Fits(j, from):
		from = max(from+1, first)
	default:
		from++
	}
	return s.pool.Earliest(j, from)
}

func (s *jointQueue) Hold(j *queuepolicy.Job, start models.Time) {
	s.pool.Hold(j, start)
	if start == s.pool.now {
		s.selected, _ = s.selected.With(s.waiting[j.ID].model)
	}
}

func (s *jointQueue) Release(j *queuepolicy.Job, start models.Time) { s.pool.Release(j, start) }
