package queuepolicy

import (
	"math"

	"github.com/berth-portal/berth/models"
)

// Run is a job that has ended.
type Run struct {
	// User is negative if it is not known.
	User                   int64
	Width                  int
	Estimate, Waited, Took models.Seconds
}

// The constants by which run times are learned. Lengths are compared as natural logarithms of seconds.
const (
	// shortest is the least run time that is told apart.
	shortest = 10
	// trustInShorter is the share of the shorter of the last two runs. Taking a short job for a long one costs most.
	trustInShorter = 0.8
	// trustInSameRequest is the share of the runs with the same size and estimate, against the user's last of any kind.
	trustInSameRequest = 0.65
	// trustInAccuracy is the share of how much of their estimates the user tends to use, against their last runs.
	trustInAccuracy = 0.5
	// accuracyRate is how far one run moves that.
	accuracyRate = 0.1
)

// The constants by which a site's scale of time is learned.
const (
	// Remembered is the number of later runs after which one counts about a third as much.
	Remembered = 2000
	// The scale is so many of the site's usual waits, plus so many of its usual runs.
	waitsInScale, runsInScale = 0.7, 5
	// mostRunsInScale bounds it where waits keep growing, or else a long job's turn might never come.
	mostRunsInScale = 200
	// Until fewRuns have ended, the scale is at least that of the jobs that wait.
	fewRuns = 30
)

// history is what a queue has learned from the jobs that have ended. The zero history knows none.
type history struct {
	runs     int
	users    map[int64]*habit
	requests map[request]*lastRuns
	// Waits are weighed by work, since that mean hardly depends on the order in which jobs are started.
	usualWait, usualRun mean
}

// request is what a job's user asked for. Those who ask for the same again tend to run the same program.
type request struct {
	user     int64
	width    int
	estimate models.Seconds
}

// habit is what is known of one user.
type habit struct {
	lastRuns
	// accuracy is a moving mean of the logarithm of run time over estimate.
	accuracy float64
}

// lastRuns sums up the last two. Both numbers are zero until there has been one.
type lastRuns struct{ latest, likely float64 }

func (r *lastRuns) add(took float64) {
	before := r.latest
	if before == 0 {
		before = took
	}
	r.latest, r.likely = took, trustInShorter*min(took, before)+(1-trustInShorter)*max(took, before)
}

func logOf(length models.Seconds) float64 { return math.Log(float64(max(length, shortest))) }

// mean is a weighted one, in which earlier values fade.
type mean struct{ sum, weight float64 }

func (m *mean) add(value models.Seconds, weight float64) {
	const kept = 1 - 1.0/Remembered
	m.sum, m.weight = m.sum*kept+float64(value)*weight, m.weight*kept+weight
}

func (m *mean) value() float64 { return m.sum / max(m.weight, 1) }

// addRun counts a job once for each of its cores.
func (m *mean) addRun(length models.Seconds, width int) { m.add(length, float64(max(1, width))) }

// Ran learns from a job that has ended.
func (q *Queue) Ran(r Run) {
	h := &q.history
	r.Took = max(1, r.Took)
	h.runs++
	h.usualWait.add(r.Waited, float64(max(1, r.Width))*float64(r.Took))
	h.usualRun.addRun(r.Took, r.Width)
	if r.User < 0 {
		return
	}
	user, same := h.recordsOf(request{r.User, r.Width, r.Estimate})
	took := logOf(r.Took)
	accuracy := min(0, took-logOf(r.Estimate))
	if user.latest == 0 {
		user.accuracy = accuracy
	}
	user.accuracy += accuracyRate * (accuracy - user.accuracy)
	user.add(took)
	same.add(took)
}

// recordsOf makes them if need be, so that a waiting job can point to them and learn from what ends meanwhile.
func (h *history) recordsOf(r request) (*habit, *lastRuns) {
	if h.users == nil {
		h.users, h.requests = map[int64]*habit{}, map[request]*lastRuns{}
	}
	user, same := h.users[r.user], h.requests[r]
	if user == nil {
		user = new(habit)
		h.users[r.user] = user
	}
	if same == nil {
		same = new(lastRuns)
		h.requests[r] = same
	}
	return user, same
}

// scale is how many seconds make a long wait at the site.
func (q *Queue) scale() float64 {
	run := q.history.usualRun.value()
	if q.history.runs < fewRuns {
		var asked mean
		for _, j := range q.Jobs {
			asked.addRun(j.Estimate, j.Width)
		}
		run = max(run, asked.value())
	}
	return max(1, min(waitsInScale*q.history.usualWait.value()+runsInScale*run, mostRunsInScale*run))
}
