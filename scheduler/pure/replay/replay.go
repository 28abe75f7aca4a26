// Package replay runs a job log through the portal's own queue and timeline, and measures the
// schedule. It knows nothing of files, hosts or people: the machine is one pool of processors.
package replay

import (
	"cmp"
	"container/heap"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/queuepolicy"
)

// Job is one job of a log. Its Run is positive and at most its Estimate, and its Width fits the machine.
type Job struct {
	// Number is the log's own, and Task what follows it in the name of a task of a Slurm array.
	Number int64
	Task   string
	// User is negative where the log does not say.
	User          int64
	Submitted     models.Time
	Run, Estimate models.Seconds
	Width         int
	// Window makes it a reservation: on arrival it takes the earliest slot inside, or is refused.
	Window *models.Span
	// MayMoveLater lets it be moved within that, to make room for another.
	MayMoveLater bool
}

// Refused is the start of a reservation for which there was no room.
const Refused = models.Forever

// Starts replays jobs on a machine, and gives the start of each.
func Starts(jobs []Job, processors int, policy models.Policy) []models.Time {
	starts, _ := Run(context.Background(), jobs, processors, policy, nil) // Only its context can make it fail.
	return starts
}

// reportEvery is how many events pass between reports of progress.
const reportEvery = 256

// Run is Starts for long logs. It stops when the context ends, and tells progress, if given, how many jobs have ended.
func Run(ctx context.Context, jobs []Job, processors int, policy models.Policy, progress func(ended int)) ([]models.Time, error) {
	r := &run{jobs: jobs, starts: make([]models.Time, len(jobs)), arrivals: byArrival(jobs), pool: newPool(processors)}
	r.queue.Policy = policy
	for events := 0; r.next(); events++ {
		if events%reportEvery != 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if progress != nil {
			progress(r.ended)
		}
	}
	return r.starts, nil
}

// byArrival gives the jobs' places in the log, in the order of submission.
func byArrival(jobs []Job) []int {
	order := make([]int, len(jobs))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(jobs[a].Submitted, jobs[b].Submitted), a-b) })
	return order
}

// run is a replay under way. A job's ID in the queue is its place in arrivals.
type run struct {
	jobs     []Job
	starts   []models.Time
	arrivals []int

	queue queuepolicy.Queue
	pool  *pool
	ends  ends
	// flexible are the reservations that may yet move later.
	flexible []int

	arrived, started, ended int
}

// next handles one event, if any is left. Within a second, arrivals come before ends.
func (r *run) next() bool {
	arrival, end := models.Forever, models.Forever
	if r.arrived < len(r.arrivals) {
		arrival = r.jobs[r.arrivals[r.arrived]].Submitted
	}
	if len(r.ends) > 0 {
		end = r.ends[0].at
	}
	switch slot := r.nextHeldStart(); {
	case slot < min(arrival, end):
		r.pool.moveTo(slot)
	case min(arrival, end) == models.Forever:
		return false
	case arrival <= end:
		r.pool.moveTo(arrival)
		r.arrive()
	default:
		r.pool.moveTo(end)
		r.end(heap.Pop(&r.ends).(ending))
	}
	r.pass()
	return true
}

// nextHeldStart is the first start that the queue holds, which need not fall on another event.
func (r *run) nextHeldStart() models.Time {
	first := models.Forever
	if r.queue.Policy == models.Conservative {
		for _, j := range r.queue.Jobs {
			first = min(first, j.HeldStart)
		}
	}
	return first
}

func (r *run) arrive() {
	i, id := r.arrivals[r.arrived], int64(r.arrived)
	r.starts[i] = Refused
	r.arrived++
	if job := &r.jobs[i]; job.Window == nil {
		r.queue.Submit(job.queued(id))
	} else if !r.reserve(i) {
		r.ended++
	}
}

func (j *Job) queued(id int64) *queuepolicy.Job {
	return &queuepolicy.Job{ID: id, User: j.User, Submitted: j.Submitted, Estimate: j.Estimate, Width: j.Width, Weight: 1}
}

func (j *Job) ran(started models.Time, took models.Seconds) queuepolicy.Run {
	return queuepolicy.Run{User: j.User, Width: j.Width, Estimate: j.Estimate, Waited: models.Seconds(started - j.Submitted), Took: took}
}

func (r *run) pass() {
	// A full machine starts nothing, but Conservative has slots to give and to move.
	if r.queue.Policy != models.Conservative && r.pool.full() {
		return
	}
	for _, j := range r.queue.QuickPass(r.pool, r.pool.now) {
		r.start(r.arrivals[j.ID], r.pool.now)
	}
}

func (r *run) start(i int, at models.Time) {
	r.starts[i] = at
	r.started++
	heap.Push(&r.ends, ending{at: at.Add(r.jobs[i].Run), serial: r.started, job: i})
}

func (r *run) end(e ending) {
	job := &r.jobs[e.job]
	if e.at != r.starts[e.job].Add(job.Run) {
		return // It has been moved later, and has another end to come.
	}
	r.pool.add(models.Span{Start: e.at, End: r.starts[e.job].Add(job.Estimate)}, -job.Width)
	if r.queue.Policy == models.Adaptive {
		r.queue.Ran(job.ran(r.starts[e.job], job.Run))
	}
	r.queue.Freed()
	r.ended++
}

// ending is when a started job will end, which the queue is never told.
type ending struct {
	at          models.Time
	serial, job int
}

// ends is a heap by time, and then by the order of the starts.
type ends []ending

func (e ends) Len() int      { return len(e) }
func (e ends) Swap(a, b int) { e[a], e[b] = e[b], e[a] }
func (e ends) Less(a, b int) bool {
	return e[a].at < e[b].at || e[a].at == e[b].at && e[a].serial < e[b].serial
}
func (e *ends) Push(x any) { *e = append(*e, x.(ending)) }
func (e *ends) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
