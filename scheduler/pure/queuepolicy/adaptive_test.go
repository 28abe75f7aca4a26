package queuepolicy

import (
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestWeightOrdersTheHeadAndTheHolesUnderEveryPolicy(t *testing.T) {
	for _, policy := range models.Policies() {
		for _, blocked := range []bool{false, true} {
			if blocked && policy == models.FCFS {
				continue
			}
			q, m := Queue{Policy: policy}, new(seconds)
			m.Hold(&Job{Width: 2, Estimate: 50}, 0)
			if blocked {
				q.Submit(&Job{ID: 1, Width: 4, Estimate: 20, Weight: 100})
			}
			q.Submit(&Job{ID: 2, Width: 2, Estimate: 20, Weight: 1})
			q.Submit(&Job{ID: 3, Width: 2, Estimate: 30, Weight: 2})
			if started := q.Pass(m, 0); len(started) != 1 || started[0].ID != 3 {
				t.Errorf("%s, behind a head: %v: %+v", policy, blocked, started)
			}
		}
	}
}

func TestAdaptiveLearnsFromRunsThatEndWhileAJobWaits(t *testing.T) {
	q, full := Queue{Policy: models.Adaptive}, new(seconds)
	full.Hold(&Job{Width: 4, Estimate: 1}, 0)
	q.Submit(&Job{ID: 1, User: 1, Width: 4, Estimate: 100, Weight: 1})
	q.Submit(&Job{ID: 2, User: 2, Width: 4, Estimate: 150, Weight: 1})
	q.Pass(full, 0)
	if q.Jobs[0].ID != 1 {
		t.Error("the shorter estimate is not first")
	}
	q.Ran(Run{User: 2, Width: 4, Estimate: 150, Took: 10})
	q.Pass(full, 0)
	if q.Jobs[0].ID != 2 {
		t.Error("the user whose last run was short is not first")
	}
}

// siteWith has seen many runs of a minute, each after some wait.
func siteWith(waited models.Seconds) *Queue {
	q := &Queue{Policy: models.Adaptive}
	for range fewRuns {
		q.Ran(Run{User: -1, Width: 1, Estimate: 60, Took: 60, Waited: waited})
	}
	return q
}

func TestAgeingGoesByTheSitesOwnWaits(t *testing.T) {
	for _, c := range []struct {
		usualWait, waited models.Seconds
		head              int64
	}{
		{0, 60, 2},
		{0, models.Hour, 1},
		{models.Hour, models.Hour, 2},
		{models.Hour, 3 * models.Hour, 1},
		{365 * models.Day, 12 * models.Hour, 1}, // However long the waits, its turn comes.
	} {
		q := siteWith(c.usualWait)
		q.Submit(&Job{ID: 1, Submitted: models.Time(-c.waited), Width: 1000, Estimate: 365 * models.Day, Weight: 1})
		q.Submit(&Job{ID: 2, Width: 1, Estimate: 1, Weight: 1})
		q.score(0)
		lead(q.Jobs)
		if q.Jobs[0].ID != c.head {
			t.Errorf("%+v: the head is %d", c, q.Jobs[0].ID)
		}
	}
}

func TestOnlyAHeadThatIsNotOverdueIsDelayedAndOnlyALittle(t *testing.T) {
	for _, c := range []struct {
		waited, estimate models.Seconds
		starts           bool
	}{{0, 80, true}, {0, 100, false}, {models.Hour, 80, false}, {models.Hour, 50, true}} {
		q, m := siteWith(0), new(seconds)
		m.Hold(&Job{Width: 2, Estimate: 50}, 0)
		q.Submit(&Job{ID: 1, Submitted: models.Time(-c.waited), Width: 4, Estimate: 10, Weight: 1})
		q.Submit(&Job{ID: 2, Width: 2, Estimate: c.estimate, Weight: 1})
		if started := q.Pass(m, 0); (len(started) == 1) != c.starts {
			t.Errorf("%+v: %d started", c, len(started))
		}
	}
}

func TestRunsOfTheSameRequestTellMost(t *testing.T) {
	q := siteWith(0)
	q.Ran(Run{User: 1, Width: 1, Estimate: 6000, Took: 60})
	q.Ran(Run{User: 1, Width: 2, Estimate: 6000, Took: 6000})
	q.Ran(Run{User: 1, Width: 2, Estimate: 6000, Took: 6000})
	quick, slow, stranger := &Job{User: 1, Width: 1}, &Job{User: 1, Width: 2}, &Job{User: 2, Width: 1}
	for _, j := range []*Job{quick, slow, stranger} {
		j.Estimate, j.Weight = 6000, 1
		q.Submit(j)
	}
	q.score(0)
	if a, b, c := q.Standing(quick).Likely, q.Standing(slow).Likely, q.Standing(stranger).Likely; 2*a > b || b >= c || c != 6000 {
		t.Errorf("they are likely to run for %s, %s and %s", a, b, c)
	}
}
