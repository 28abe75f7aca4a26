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
	q.Ran(2, 10)
	q.Pass(full, 0)
	if q.Jobs[0].ID != 2 {
		t.Error("the user whose last run was short is not first")
	}
}

func TestAdaptiveLetsNothingOvertakeForLong(t *testing.T) {
	for age, want := range map[models.Seconds]int64{models.Hour: 2, 4 * models.Day: 1} {
		q := Queue{Policy: models.Adaptive}
		q.Submit(&Job{ID: 1, Submitted: models.Time(-age), Width: 1000, Estimate: 365 * models.Day, Weight: 1})
		q.Submit(&Job{ID: 2, Width: 1, Estimate: 1, Weight: 1})
		q.score(0)
		lead(q.Jobs)
		if q.Jobs[0].ID != want {
			t.Errorf("after %s the head is %d", age, q.Jobs[0].ID)
		}
	}
}
