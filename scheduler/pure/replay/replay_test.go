package replay

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/queuepolicy"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

const processors = 8

func drawJobs(t *rapid.T) []Job {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Job {
		run := rapid.IntRange(1, 12).Draw(t, "run") * 600
		return Job{
			User: rapid.Int64Range(0, 2).Draw(t, "user"), Submitted: models.Time(rapid.IntRange(0, 40).Draw(t, "submit") * 600),
			Run: models.Seconds(run), Estimate: models.Seconds(run * rapid.IntRange(1, 3).Draw(t, "error")), Width: rapid.IntRange(1, processors).Draw(t, "width"),
		}
	}), 1, 60).Draw(t, "jobs")
}

// plain is a machine with none of the pool's short cuts.
type plain struct{ *timeline.Timeline }

func (p plain) Fits(j *queuepolicy.Job, at models.Time) bool {
	return p.Peak(models.SpanOf(at, j.Estimate))+j.Width <= processors
}

func (p plain) Earliest(j *queuepolicy.Job, from models.Time) models.Time {
	return p.Timeline.Earliest(from, j.Estimate, processors-j.Width)
}
func (p plain) Hold(j *queuepolicy.Job, at models.Time) {
	p.Add(models.SpanOf(at, j.Estimate), j.Width)
}
func (p plain) Release(j *queuepolicy.Job, at models.Time) {
	p.Add(models.SpanOf(at, j.Estimate), -j.Width)
}

// slowly replays jobs with a full pass after every event, as the portal makes them.
func slowly(jobs []Job, policy models.Policy) []models.Time {
	q, m, starts := queuepolicy.Queue{Policy: policy}, plain{timeline.New()}, make([]models.Time, len(jobs))
	var running []int
	arrivals, ended := byArrival(jobs), 0
	for now := models.Time(0); ended < len(jobs); now += 600 {
		pass := func() {
			for _, j := range q.Pass(m, now) {
				starts[arrivals[j.ID]], running = now, append(running, arrivals[j.ID])
			}
		}
		for id, i := range arrivals {
			if j := jobs[i]; j.Submitted == now {
				q.Submit(&queuepolicy.Job{ID: int64(id), User: j.User, Submitted: now, Estimate: j.Estimate, Width: j.Width, Weight: 1})
				pass()
			}
		}
		for _, i := range running {
			if j := jobs[i]; starts[i].Add(j.Run) == now {
				m.Add(models.Span{Start: now, End: starts[i].Add(j.Estimate)}, -j.Width)
				q.Ran(j.ran(starts[i], j.Run))
				q.Freed()
				ended++
				pass()
			}
		}
		if policy == models.Conservative {
			pass()
		}
	}
	return starts
}

func TestShortCutsChangeNoStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		jobs := drawJobs(t)
		for _, policy := range models.Policies() {
			if got, want := Starts(jobs, processors, policy), slowly(jobs, policy); !slices.Equal(got, want) {
				t.Fatalf("%s: %v, want %v", policy, got, want)
			}
		}
	})
}

func TestNothingStartsEarlyOrOverfillsTheMachine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		jobs := drawJobs(t)
		for i := 0; i < len(jobs); i += 3 {
			lead := rapid.SampledFrom([]models.Seconds{1800, 2 * models.Day}).Draw(t, "lead")
			jobs[i].Window, jobs[i].MayMoveLater = new(models.SpanOf(jobs[i].Submitted.Add(lead), 2*jobs[i].Estimate)), true
		}
		for _, policy := range models.Policies() {
			used := timeline.New()
			for i, start := range Starts(jobs, processors, policy) {
				j := jobs[i]
				if j.Window != nil && start == Refused {
					continue
				}
				if start < j.Submitted || start == Refused || j.Window != nil && (start < j.Window.Start || start.Add(j.Estimate) > j.Window.End) {
					t.Fatalf("%s: %+v starts at %d", policy, j, start)
				}
				used.Add(models.SpanOf(start, j.Run), j.Width)
			}
			if peak := used.Peak(models.Span{End: models.Forever}); peak > processors {
				t.Fatalf("%s: %d in use", policy, peak)
			}
		}
	})
}

func TestMeasuresFollowTheirDefinitions(t *testing.T) {
	log := &Log{Processors: 2, Jobs: []Job{{Submitted: 100, Run: 94, Estimate: 200, Width: 2}, {Submitted: 146, Run: 2, Estimate: 2, Width: 1}}}
	got := Describe(log, models.EASY, Starts(log.Jobs, 2, models.EASY))
	if want := (models.Measures{Jobs: 2, MeanWait: 24, MaxWait: 48, MeanSlowdown: 3, Utilisation: 190.0 / 192}); got.Measures != want {
		t.Errorf("%+v, want %+v", got.Measures, want)
	}
	if got.Waits[50] != 0 || got.Waits[51] != 48 || got.Slowdowns[100] != 5 || got.Busy[0] != 1 || math.Abs(got.Busy[periods-1]-0.5) > 1e-9 {
		t.Errorf("%+v", got)
	}
}

func TestARunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	jobs := slices.Repeat([]Job{{Run: 1, Estimate: 1, Width: 1}}, 2*reportEvery)
	if _, err := Run(ctx, jobs, 1, models.FCFS, func(int) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestAdaptiveUsesNothingFromTheFuture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		jobs := drawJobs(t)
		starts, now := Starts(jobs, processors, models.Adaptive), models.Time(rapid.IntRange(0, 80).Draw(t, "now")*600)
		// Another future: what has not ended runs for all of its estimate, and what has not arrived is other work.
		other := slices.Clone(jobs)
		for i := range other {
			if j := &other[i]; j.Submitted > now {
				j.Run, j.Estimate, j.Width = 1, 1, 1
			} else if starts[i].Add(j.Run) > now {
				j.Run = j.Estimate
			}
		}
		for i, start := range Starts(other, processors, models.Adaptive) {
			if min(start, starts[i]) <= now && start != starts[i] {
				t.Fatalf("job %d starts at %d or at %d, by what happens after %d", i, starts[i], start, now)
			}
		}
	})
}

func TestAdaptiveIsTheSameOnEveryScaleOfTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	quick, slow := make([]Job, 400), make([]Job, 400)
	for i := range quick {
		run := models.Seconds(1000 + random.IntN(20_000))
		j := Job{User: random.Int64N(5), Submitted: models.Time(i * 6000), Run: run, Estimate: run * models.Seconds(1+random.IntN(4)), Width: 1 + random.IntN(processors)}
		quick[i] = j
		j.Submitted, j.Run, j.Estimate = 100*j.Submitted, 100*j.Run, 100*j.Estimate
		slow[i] = j
	}
	want := Starts(quick, processors, models.Adaptive)
	for i, start := range Starts(slow, processors, models.Adaptive) {
		if start != 100*want[i] {
			t.Fatalf("job %d starts at %d, and at %d where all takes a hundred times as long", i, want[i], start)
		}
	}
}
