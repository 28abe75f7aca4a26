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
}

// rank is lower for a job that is likely to be short and is narrow, and falls as it waits.
func (h History) rank(j *Job, now models.Time) float64 {
	likely := float64(j.Estimate)
	if last := h[j.User]; last[1] != 0 {
		likely = min(likely, math.Cbrt(likely*float64(last[0])*float64(last[1])))
	}
	waited := j.Priority(now) / float64(seniority)
	return likely * math.Sqrt(float64(j.Width)) / (waited * waited)
}
