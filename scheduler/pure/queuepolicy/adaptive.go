package queuepolicy

import (
	"cmp"
	"math"

	"github.com/berth-portal/berth/models"
)

// Adaptive's constants, tuned on job logs as docs/figures.md describes. None is a length of time:
// keys are logarithms of run times, and a job's age is its wait over the site's scale.
const (
	// Width counts against a job, and age for it. The square of its age counts in
	// leading, so that the young are ordered by size and the old by arrival.
	widthToLead, ageToLead = 0.2, 4
	widthToFill, ageToFill = 0.8, 2
	// weightPower makes work of twice the weight count as a quarter as long.
	weightPower = 2
	// overdue is the age from which nothing may delay the head.
	overdue = 1.2
	// Until then, a job may pass the head if its estimate is at most leeway times the wait that the head has left.
	leeway = 1.8
	// jointPatience multiplies the scale and the leeway of the joint queue, where clearing hosts for a wide job leaves several sites idle.
	jointPatience = 2.5
)

// rank holds what goes into a job's keys, which is too costly to work out in every pass.
type rank struct {
	user                    *habit
	same                    *lastRuns
	estimate, width, weight float64
}

func (q *Queue) rankOf(j *Job) rank {
	user, same := q.history.recordsOf(request{j.User, j.Width, j.Estimate - j.Lead})
	return rank{user, same, logOf(j.Estimate - j.Lead), math.Log(float64(max(1, j.Width))), math.Log(j.Weight)}
}

// likely is the logarithm of the job's likely run time, which is never above its estimate.
func (r *rank) likely() float64 {
	if r.user.latest == 0 {
		return r.estimate
	}
	lately := min(r.user.likely, r.estimate)
	if r.same.latest != 0 {
		lately += trustInSameRequest * (min(r.same.likely, r.estimate) - lately)
	}
	return lately + trustInAccuracy*(r.estimate+r.user.accuracy-lately)
}

// scoreAdaptively gives a lower key to a job that is likely to be short. Age lowers it without
// bound, and a new job's key has a floor, so every job reaches the head and cannot be overtaken for ever.
func (q *Queue) scoreAdaptively(now models.Time) {
	q.perScale = 1 / (q.scale() * q.patience())
	for _, j := range q.Jobs {
		if j.rank.user == nil {
			j.rank = q.rankOf(j)
		}
		length, age := j.rank.likely()-weightPower*j.rank.weight, q.age(j, now)
		j.key, j.fillKey = length+widthToLead*j.rank.width-ageToLead*age*age, length+widthToFill*j.rank.width-ageToFill*age
	}
}

func (q *Queue) patience() float64 {
	if q.Policy == models.Joint {
		return jointPatience
	}
	return 1
}

// age counts the present second, so that a weight tells from the first.
func (q *Queue) age(j *Job, now models.Time) float64 {
	return j.Weight * float64(now-j.Submitted+1) * q.perScale
}

func byFillKey(a, b *Job) int {
	return cmp.Or(cmp.Compare(a.fillKey, b.fillKey), cmp.Compare(a.ID, b.ID))
}

// Protects reports whether nothing may delay a job that is at the head, as of the last pass.
func (q *Queue) Protects(head *Job, now models.Time) bool {
	return !q.adapts() || q.age(head, now) >= overdue
}

// mayDelayHead reports whether a job may start though it could run into the slot of a head that is not overdue. Few jobs
// use all of their estimates, and hosts that stand idle for the head cost the others more than it gains.
func (q *Queue) mayDelayHead(j *Job, now, slot models.Time) bool {
	return float64(j.Estimate) <= leeway*q.patience()*float64(slot-now)
}

// Standing says why a job has its place in an adaptive queue, as of the last pass. It is nil under other policies.
func (q *Queue) Standing(j *Job) *models.QueueStanding {
	if !q.adapts() || j.rank.user == nil {
		return nil
	}
	return &models.QueueStanding{
		Likely:  min(j.Estimate-j.Lead, models.Seconds(math.Round(math.Exp(j.rank.likely())))),
		Overdue: j.Submitted.Add(models.Seconds(min(overdue/(j.Weight*q.perScale), float64(models.MaxAhead)))),
	}
}
