package queuepolicy

import (
	"cmp"
	"math"

	"github.com/berth-portal/berth/models"
)

// History has each user's last two run times, the latest first. The zero History knows none.
type History map[int64][2]models.Seconds

// Ran notes how long one of a user's jobs took, once it has ended.
func (q *Queue) Ran(user int64, took models.Seconds) {
	if q.History == nil {
		q.History = History{}
	}
	q.History[user] = [2]models.Seconds{max(1, took), q.History[user][0]}
	if h := q.habits[user]; h != nil {
		*h = q.History.habit(user)
	}
}

// Adaptive's constants, tuned on job logs as docs/figures.md describes. Keys are natural logarithms of seconds.
const (
	// shortest is the least run time that is told apart.
	shortest = 10
	// trustInShorter is the share of the shorter of a user's last two runs in their habit.
	trustInShorter = 0.7
	// trustToLead and trustToFill are the estimate's share, against the habit's, in a job's likely run time.
	// The head is judged more warily, since it may delay others by all of its estimate.
	trustToLead, trustToFill = 0.4, 0.3
	// widthToFill is how much width counts against a job in filling. It counts for nothing in
	// leading: narrow jobs find holes anyway, and wide ones start only from the head.
	widthToFill = 0.4
	// Waiting lowers a job's key by wait/patience, plus the square of wait/urgency.
	patience, urgency = float64(16 * models.Hour), float64(models.Day)
	// weightPower makes work of twice the weight count as a quarter as long.
	weightPower = 2
)

// habit is the logarithm of how long a user's jobs tend to run. All their waiting jobs point to it.
type habit float64

func (h History) habit(user int64) habit {
	latest, before := h[user][0], cmp.Or(h[user][1], h[user][0])
	if latest == 0 {
		return habit(math.Inf(1))
	}
	return habit(trustInShorter*logOf(min(latest, before)) + (1-trustInShorter)*logOf(max(latest, before)))
}

func logOf(length models.Seconds) float64 { return math.Log(float64(max(length, shortest))) }

// rank holds the logarithms in a job's keys, which are too costly to work out in every pass.
type rank struct {
	habit                   *habit
	estimate, width, weight float64
}

func (q *Queue) rankOf(j *Job) rank {
	if q.habits == nil {
		q.habits = map[int64]*habit{}
	}
	if q.habits[j.User] == nil {
		q.habits[j.User] = new(q.History.habit(j.User))
	}
	return rank{q.habits[j.User], logOf(j.Estimate), math.Log(float64(max(1, j.Width))), math.Log(j.Weight)}
}

// likely is the job's likely run time, discounted by its weight.
func (r *rank) likely(trust float64) float64 {
	likely := r.estimate
	if habit := float64(*r.habit); habit < likely {
		likely = trust*likely + (1-trust)*habit
	}
	return likely - weightPower*r.weight
}

// scoreAdaptively gives a lower key to a job that is likely to be short. Waiting lowers it without
// bound, and a new job's key has a floor, so every job reaches the head and cannot be overtaken for ever.
func (q *Queue) scoreAdaptively(now models.Time) {
	for _, j := range q.Jobs {
		if j.rank.habit == nil {
			j.rank = q.rankOf(j)
		}
		waited := j.Priority(now)
		j.key = j.rank.likely(trustToLead) - waited*(1/patience+waited*(1/(urgency*urgency)))
	}
}

// bySize orders the jobs that could fill a hole. Age has no say, since none of them can delay the head.
func bySize(a, b *Job) int {
	size := func(r *rank) float64 { return r.likely(trustToFill) + widthToFill*r.width }
	return cmp.Or(cmp.Compare(size(&a.rank), size(&b.rank)), cmp.Compare(a.ID, b.ID))
}
