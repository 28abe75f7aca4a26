package queue

import (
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

// habit is a user's share in how long their jobs are likely to run. All their waiting jobs point to it.
type habit float64

func (h History) habit(user int64) habit {
	last := h[user]
	if last[1] == 0 {
		return habit(math.Inf(1))
	}
	return habit(math.Cbrt(float64(last[0]) * float64(last[1])))
}

// rank holds the factors of a job's key that are too costly to work out in every pass.
type rank struct {
	habit *habit
	// root is the estimate's share in the likely run time, and size the width's in the key.
	root, size float64
}

func (q *Queue) rankOf(j *Job) rank {
	if q.habits == nil {
		q.habits = map[int64]*habit{}
	}
	if q.habits[j.User] == nil {
		q.habits[j.User] = new(q.History.habit(j.User))
	}
	return rank{q.habits[j.User], math.Cbrt(float64(j.Estimate)), math.Sqrt(float64(j.Width))}
}

// scoreAdaptively gives a lower key to a job that is likely to be short and is narrow, and lowers it as the job waits.
func (q *Queue) scoreAdaptively(now models.Time) {
	for _, j := range q.Jobs {
		if j.rank.habit == nil {
			j.rank = q.rankOf(j)
		}
		likely := min(float64(j.Estimate), j.rank.root*float64(*j.rank.habit))
		waited := j.Priority(now)
		j.key = likely * j.rank.size / (waited * waited)
	}
}
