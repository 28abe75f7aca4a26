package replay

import (
	"math"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestOnlyConservativeSlotsKeepAReservationOut(t *testing.T) {
	for _, c := range []struct {
		policy    models.Policy
		windowEnd models.Time
		want      []models.Time
	}{
		{models.EASY, 150, []models.Time{0, 150, 100}},
		{models.Conservative, 249, []models.Time{0, 100, Refused}},
		{models.Conservative, 250, []models.Time{0, 100, 200}},
	} {
		long := Job{Run: 100, Estimate: 100, Width: 1}
		jobs := []Job{long, long, {Submitted: 1, Run: 50, Estimate: 50, Width: 1, Window: &models.Span{Start: 60, End: c.windowEnd}}}
		if got := Starts(jobs, 1, c.policy); !slices.Equal(got, c.want) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

func TestASeedChoosesTheSameJobsWhateverIsVaried(t *testing.T) {
	log := &Log{Jobs: slices.Repeat([]Job{{Submitted: 5, Run: 100, Estimate: 200, Width: 1}}, 4000)}
	s := Study{Share: 0.25, Lead: 10}
	own, varied, other := s.jobs(log, 1, 1, 0), s.jobs(log, 1, 3, 4), s.jobs(log, 2, 1, 0)
	var chosen, differing, estimates float64
	for i, j := range varied {
		if (other[i].Window == nil) != (j.Window == nil) {
			differing++
		}
		if j.Window == nil {
			estimates += float64(j.Estimate)
		} else {
			chosen++
		}
		if (own[i].Window == nil) != (j.Window == nil) || own[i].Estimate != 200 || j.Estimate < j.Run || j.Window != nil && *j.Window != models.SpanOf(15, 600) {
			t.Fatalf("%+v became %+v", own[i], j)
		}
	}
	if mean := estimates / (4000 - chosen); math.Abs(chosen-1000) > 100 || differing < 1000 || math.Abs(mean-400) > 15 {
		t.Errorf("%v chosen, %v differ by seed, mean estimate %v", chosen, differing, mean)
	}
}

func TestSpreadIsTheSamples(t *testing.T) {
	if got := spreadOf([]float64{3, 6, 9}); got != (models.Spread{Mean: 6, Deviation: 3}) {
		t.Error(got)
	}
}

func TestAReservationMovesLaterForAnotherOnlyIfItMayAndIsADayOff(t *testing.T) {
	const day = models.Time(models.Day)
	for _, c := range []struct {
		opens models.Time
		may   bool
		want  []models.Time
	}{
		{day + 2, true, []models.Time{day + 52, day + 2}},
		{day + 2, false, []models.Time{day + 2, Refused}},
		{day + 1, true, []models.Time{day + 1, Refused}},
	} {
		jobs := []Job{
			{Run: 100, Estimate: 100, Width: 1, Window: new(models.SpanOf(c.opens, 300)), MayMoveLater: c.may},
			{Submitted: 1, Run: 50, Estimate: 50, Width: 1, Window: new(models.SpanOf(c.opens, 50))},
		}
		if got := Starts(jobs, 1, models.EASY); !slices.Equal(got, c.want) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
