// Package queuepolicy decides which waiting work starts, under each policy. The portal and
// replay both drive it. It knows the machine only through what fits there, and when.
package queuepolicy

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Job is some work that waits.
type Job struct {
	// ID orders jobs that arrived in the same second.
	ID, User  int64
	Submitted models.Time
	// Estimate is how long it would hold the machine, of which Lead is for getting ready.
	Estimate, Lead models.Seconds
	// Width is its cores.
	Width int
	// Weight is how fast it gains priority, where ordinary work has 1.
	Weight float64
	// HeldStart is the start that Conservative holds for it, if it is Held.
	HeldStart models.Time
	Held      bool

	leaving bool
	// The lowest key leads. Adaptive fills holes in the order of fillKey.
	key, fillKey float64
	// rank is what Adaptive keeps of the job between passes.
	rank rank
}

// Machine is capacity over time, with all that has been promised or started.
type Machine interface {
	// Fits reports whether a job could run for its whole estimate from a time.
	Fits(j *Job, start models.Time) bool
	// Earliest is the first time, from a given one, at which it fits. It is models.Forever if there is none.
	Earliest(j *Job, from models.Time) models.Time
	// Hold takes what a job needs from a start at which it fits, and Release gives that back.
	Hold(j *Job, start models.Time)
	Release(j *Job, start models.Time)
}

// quickMover is a Machine that can move a held job without releasing it first, which spares most of Conservative's work.
type quickMover interface {
	// Advance moves what a job holds from its HeldStart to its earliest start from now, and gives that.
	Advance(j *Job, now models.Time) models.Time
}

// Queue is the jobs that wait under one policy.
type Queue struct {
	Policy models.Policy
	// Jobs are in the order in which the last pass took them.
	Jobs []*Job

	// freed says that something has ended since the last pass, and weighted that jobs may overtake each other.
	freed, weighted bool
	history         history
	// perScale is one over the site's scale of time, as of the last pass.
	perScale float64
}

// Submit adds a job, which must not have arrived before the last. If it is Held, its slot must be on the machine.
func (q *Queue) Submit(j *Job) {
	q.weighted = q.weighted || len(q.Jobs) > 0 && j.Weight != q.Jobs[0].Weight
	j.rank = rank{} // It may have been in another queue.
	q.Jobs = append(q.Jobs, j)
}

// Freed says that work has ended, or that the machine has gained room in some other way.
func (q *Queue) Freed() { q.freed = true }

// Pass gives the jobs that start now, in the order in which that was decided.
// They leave the queue, and are held on the machine for their estimates.
func (q *Queue) Pass(m Machine, now models.Time) (started []*Job) {
	if q.reorders() {
		q.score(now)
		slices.SortFunc(q.Jobs, byKey)
	}
	return q.pass(m, now, true)
}

// QuickPass starts the same jobs as Pass, but does not put the others in order, as Forecast needs them.
func (q *Queue) QuickPass(m Machine, now models.Time) (started []*Job) {
	if !q.reorders() || q.Policy == models.Conservative {
		return q.Pass(m, now)
	}
	q.score(now)
	return q.pass(m, now, false)
}

func (q *Queue) pass(m Machine, now models.Time, sorted bool) (started []*Job) {
	if q.Policy == models.Conservative {
		started = q.passConservatively(m, now)
	} else {
		started = q.backfill(m, now, sorted)
	}
	q.freed = false
	return started
}

// seniority is added to each job's wait under the policies that go by it alone, so that weights tell from the first second.
const seniority = models.Hour

// priority rises with a job's wait, as fast as its weight.
func (j *Job) priority(now models.Time) float64 {
	return j.Weight * float64(models.Seconds(now-j.Submitted)+seniority)
}

// reorders reports whether jobs can be taken in any order but that of arrival.
func (q *Queue) reorders() bool { return q.adapts() || q.weighted }

func (q *Queue) adapts() bool { return q.Policy == models.Adaptive || q.Policy == models.Joint }

// score gives each job its key. The lowest goes first.
func (q *Queue) score(now models.Time) {
	if q.adapts() {
		q.scoreAdaptively(now)
		return
	}
	for _, j := range q.Jobs {
		j.key = -j.priority(now)
	}
}

func byKey(a, b *Job) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.ID, b.ID)) }

// Precedes reports whether the job was ahead of another in the last pass.
func (j *Job) Precedes(other *Job) bool { return byKey(j, other) < 0 }

// lead brings the job that goes first to the front.
func lead(jobs []*Job) {
	first, best := 0, jobs[0]
	for i, j := range jobs {
		if j.key < best.key || j.key == best.key && j.ID < best.ID {
			first, best = i, j
		}
	}
	jobs[0], jobs[first] = best, jobs[0]
}

// backfill starts the head of the queue while it fits and then, but for FCFS, whatever does not delay the head.
func (q *Queue) backfill(m Machine, now models.Time, sorted bool) (started []*Job) {
	for ; len(q.Jobs) > 0; q.Jobs = q.Jobs[1:] {
		if !sorted {
			lead(q.Jobs)
		}
		if !m.Fits(q.Jobs[0], now) {
			break
		}
		m.Hold(q.Jobs[0], now)
		started = append(started, q.Jobs[0])
	}
	if len(q.Jobs) < 2 || q.Policy == models.FCFS {
		return started
	}
	head, fitting := q.Jobs[0], q.fitting(m, now, q.Jobs[1:])
	if fitting == nil {
		return started // As in most passes, which then need no slot for the head.
	}
	before, slot := len(started), m.Earliest(head, now)
	if !q.Protects(head, now) {
		started = startEach(m, now, fitting, started, func(j *Job) bool { return q.mayDelayHead(j, now, slot) })
		if len(started) > before {
			slot = m.Earliest(head, now)
		}
	}
	if slot < models.Forever {
		m.Hold(head, slot)
		defer m.Release(head, slot)
	}
	started = startEach(m, now, fitting, started, func(*Job) bool { return true })
	q.remove(started[before:])
	return started
}

// fitting gives those of some jobs that each could start now, in the order in which to try them.
func (q *Queue) fitting(m Machine, now models.Time, jobs []*Job) (fitting []*Job) {
	for _, j := range jobs {
		if m.Fits(j, now) {
			fitting = append(fitting, j)
		}
	}
	if q.adapts() {
		slices.SortFunc(fitting, byFillKey)
	} else if q.weighted {
		slices.SortFunc(fitting, byKey)
	}
	return fitting
}

// startEach adds to those that have started each job that may, and still fits.
func startEach(m Machine, now models.Time, jobs, started []*Job, may func(*Job) bool) []*Job {
	for _, j := range jobs {
		if !j.leaving && may(j) && m.Fits(j, now) {
			m.Hold(j, now)
			j.leaving, started = true, append(started, j)
		}
	}
	return started
}

// remove takes out jobs that are marked as leaving.
func (q *Queue) remove(started []*Job) {
	if len(started) > 0 {
		q.Jobs = slices.DeleteFunc(q.Jobs, func(j *Job) bool { return j.leaving })
	}
	for _, j := range started {
		j.leaving = false
	}
}

// passConservatively holds a slot for each job on arrival, and after an end moves each as early as it can go.
func (q *Queue) passConservatively(m Machine, now models.Time) (started []*Job) {
	startIfDue := func(j *Job) {
		if j.Held && j.HeldStart <= now {
			j.leaving, started = true, append(started, j)
		}
	}
	for _, j := range q.Jobs {
		startIfDue(j)
	}
	if q.freed {
		advancer, quick := m.(quickMover)
		for _, j := range q.Jobs {
			switch {
			case !j.Held || j.leaving:
				continue
			case quick:
				j.HeldStart = advancer.Advance(j, now)
			default:
				m.Release(j, j.HeldStart)
				j.hold(m, now)
			}
			startIfDue(j)
		}
	}
	for _, j := range q.Jobs {
		if !j.Held {
			j.hold(m, now)
			startIfDue(j)
		}
	}
	q.remove(started)
	return started
}

func (j *Job) hold(m Machine, now models.Time) {
	j.HeldStart = m.Earliest(j, now)
	j.Held = j.HeldStart < models.Forever
	if j.Held {
		m.Hold(j, j.HeldStart)
	}
}

// Forecast gives each waiting job's start after a pass, if every estimate were exact and nothing else
// arrived. It holds them all on the machine, which is of no use afterwards.
func (q *Queue) Forecast(m Machine, now models.Time) []models.Time {
	starts, from := make([]models.Time, len(q.Jobs)), now
	for i, j := range q.Jobs {
		if q.Policy != models.Conservative {
			j.hold(m, from)
		}
		starts[i] = j.HeldStart
		if q.Policy == models.FCFS {
			from = min(j.HeldStart, models.Forever-1)
		}
	}
	return starts
}
