package queuepolicy

import (
	"maps"
	"testing"

	"github.com/berth-portal/berth/models"
)

// seconds is four cores, counted in every second.
type seconds [200]int

func (s *seconds) Fits(j *Job, start models.Time) bool {
	for t := start; t < start.Add(j.Estimate); t++ {
		if s[t]+j.Width > 4 {
			return false
		}
	}
	return true
}

func (s *seconds) Earliest(j *Job, from models.Time) models.Time {
	for !s.Fits(j, from) {
		from++
	}
	return from
}

func (s *seconds) add(j *Job, start models.Time, sign int) {
	for t := start; t < start.Add(j.Estimate); t++ {
		s[t] += sign * j.Width
	}
}

func (s *seconds) Hold(j *Job, start models.Time)    { s.add(j, start, +1) }
func (s *seconds) Release(j *Job, start models.Time) { s.add(j, start, -1) }

func TestEachPolicyLetsThroughWhatItShould(t *testing.T) {
	// The fourth job fits beside the first, and would delay the third but not the second.
	shapes := [][2]int{{2, 10}, {3, 10}, {4, 10}, {1, 25}, {1, 5}}
	for policy, want := range map[models.Policy]map[int64]models.Time{
		models.FCFS:         {0: 0, 1: 10, 2: 20, 3: 30, 4: 30},
		models.EASY:         {0: 0, 1: 10, 2: 25, 3: 0, 4: 0},
		models.Conservative: {0: 0, 1: 10, 2: 20, 3: 30, 4: 0},
	} {
		q, m, got := Queue{Policy: policy}, new(seconds), map[int64]models.Time{}
		for i, shape := range shapes {
			q.Submit(&Job{ID: int64(i), Width: shape[0], Estimate: models.Seconds(shape[1]), Weight: 1})
		}
		for _, j := range q.Pass(m, 0) {
			got[j.ID] = 0
		}
		for i, start := range q.Forecast(m, 0) {
			got[q.Jobs[i].ID] = start
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s: %v, want %v", policy, got, want)
		}
	}
}

func TestWeightOvertakesAndAgeCatchesUp(t *testing.T) {
	for age, want := range map[models.Time]int64{10: 2, 2 * 3600: 1} {
		q := Queue{Policy: models.FCFS}
		q.Submit(&Job{ID: 1, Submitted: -age, Width: 4, Estimate: 1, Weight: 1})
		q.Submit(&Job{ID: 2, Width: 4, Estimate: 1, Weight: 2})
		if started := q.Pass(new(seconds), 0); len(started) != 1 || started[0].ID != want {
			t.Errorf("after %d s: %+v", age, started[0])
		}
	}
}
