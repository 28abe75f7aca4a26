// Package queue decides which waiting work starts, under each policy. The portal and
// replay both drive it. It knows the machine only through what fits there, and when.
package queue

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
	Estimate  models.Seconds
	// Width is its cores.
	Width int
	// Weight is how fast it gains priority, where ordinary work has 1.
	Weight float64
	// Slot is the start that Conservative holds for it, if it is Held.
	Slot models.Time
	Held bool

	key float64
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

// Queue is the jobs that wait under one policy.
type Queue struct {
	Policy  models.Policy
	History History
	// Jobs are in the order in which the last pass took them.
	Jobs []*Job

	// freed says that something has ended since the last pass, and weighted that jobs may overtake each other.
	freed, weighted bool
}

// Submit adds a job, which must not have arrived before the last. If it is Held, its slot must be on the machine.
func (q *Queue) Submit(j *Job) {
	q.weighted = q.weighted || len(q.Jobs) > 0 && j.Weight != q.Jobs[0].Weight
	q.Jobs = append(q.Jobs, j)
}

// Freed says that work has ended, or that the machine has gained room in some other way.
func (q *Queue) Freed() { q.freed = true }

// Pass gives the jobs that start now, in the order in which that was decided.
// They leave the queue, and are held on the machine for their estimates.
func (q *Queue) Pass(m Machine, now models.Time) (started []*Job) {
	q.order(now)
	if q.Policy == models.Conservative {
		started = q.passConservatively(m, now)
	} else {
		started = q.backfill(m, now)
	}
	q.freed = false
	return started
}

// seniority is added to each job's wait, so that weights tell from the first second.
const seniority = models.Hour

// Priority rises with a job's wait, as fast as its weight.
func (j *Job) Priority(now models.Time) float64 {
	return j.Weight * float64(models.Seconds(now-j.Submitted)+seniority)
}

func (q *Queue) order(now models.Time) {
	if q.Policy != models.Adaptive && !q.weighted {
		return
	}
	for _, j := range q.Jobs {
		if j.key = -j.Priority(now); q.Policy == models.Adaptive {
			j.key = q.History.rank(j, now)
		}
	}
	slices.SortFunc(q.Jobs, func(a, b *Job) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.ID, b.ID)) })
}

// backfill starts the head of the queue while it fits and then, but for FCFS, whatever does not delay the head.
func (q *Queue) backfill(m Machine, now models.Time) (started []*Job) {
	starts := func(j *Job) bool {
		fits := m.Fits(j, now)
		if fits {
			m.Hold(j, now)
			started = append(started, j)
		}
		return fits
	}
	for len(q.Jobs) > 0 && starts(q.Jobs[0]) {
		q.Jobs = q.Jobs[1:]
	}
	if len(q.Jobs) < 2 || q.Policy == models.FCFS {
		return started
	}
	head := q.Jobs[0]
	if slot := m.Earliest(head, now); slot < models.Forever {
		m.Hold(head, slot)
		defer m.Release(head, slot)
	}
	q.Jobs = q.Jobs[:1+len(slices.DeleteFunc(q.Jobs[1:], starts))]
	return started
}

// passConservatively holds a slot for each job on arrival, and after an end moves each as early as it can go.
func (q *Queue) passConservatively(m Machine, now models.Time) (started []*Job) {
	for _, j := range q.Jobs {
		if j.Held && q.freed && j.Slot > now {
			m.Release(j, j.Slot)
			j.hold(m, now)
		}
	}
	q.Jobs = slices.DeleteFunc(q.Jobs, func(j *Job) bool {
		if !j.Held {
			j.hold(m, now)
		}
		due := j.Held && j.Slot <= now
		if due {
			started = append(started, j)
		}
		return due
	})
	return started
}

func (j *Job) hold(m Machine, now models.Time) {
	j.Slot = m.Earliest(j, now)
	if j.Held = j.Slot < models.Forever; j.Held {
		m.Hold(j, j.Slot)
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
		if starts[i] = j.Slot; q.Policy == models.FCFS {
			from = min(j.Slot, models.Forever-1)
		}
	}
	return starts
}
