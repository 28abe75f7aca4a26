package replay

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Study turns some of a log's jobs into reservations, to see what their flexibility costs the others.
type Study struct {
	// Share is the chance, from 0 to 1, that a job becomes a reservation. Its window opens Lead after it arrives.
	Share float64
	Lead  models.Seconds
	// Seeds each choose other jobs and estimates. One seed chooses the same under every policy, window and error.
	Seeds []uint64
}

// jobs gives a copy of a log's jobs, with windows of a multiple of the reservations' length. With an
// error, the other jobs' estimates are their run times by a factor drawn evenly from 1 to 2·error − 1.
func (s Study) jobs(log *Log, seed uint64, window, estimateError float64) []Job {
	jobs, random := slices.Clone(log.Jobs), rand.New(rand.NewPCG(seed, 0))
	for i := range jobs {
		j := &jobs[i]
		chosen, excess := random.Float64() < s.Share, random.Float64()
		if chosen {
			j.Window = new(models.SpanOf(j.Submitted.Add(s.Lead), models.Seconds(window*float64(j.Estimate))))
		} else if estimateError != 0 {
			j.Estimate = min(maxLength, models.Seconds(math.Round(float64(j.Run)*(1+2*(estimateError-1)*excess))))
		}
	}
	return jobs
}

// Replays is how often Try replays the log for an experiment.
func (s Study) Replays(e *models.Experiment) int {
	if e.TriesPostponing() {
		return 2 * len(s.Seeds)
	}
	return len(s.Seeds)
}

// Try fills in an experiment whose policy, window and error are set. It tells progress how many jobs have ended, over all the replays.
func (s Study) Try(ctx context.Context, log *Log, e *models.Experiment, progress func(ended int)) (err error) {
	if e.ExperimentResult, err = s.result(ctx, log, e, false, progress); err != nil || !e.TriesPostponing() {
		return err
	}
	postponing, err := s.result(ctx, log, e, true, func(ended int) { progress(len(s.Seeds)*len(log.Jobs) + ended) })
	e.Postponing = &postponing
	return err
}

// result replays a log once for each seed.
func (s Study) result(ctx context.Context, log *Log, e *models.Experiment, mayMoveLater bool, progress func(ended int)) (models.ExperimentResult, error) {
	var accepted, waits, slowdowns []float64
	for i, seed := range s.Seeds {
		jobs := s.jobs(log, seed, e.Window, e.Error)
		for k := range jobs {
			jobs[k].MayMoveLater = mayMoveLater
		}
		starts, err := Run(ctx, jobs, log.Processors, e.Policy, func(ended int) { progress(i*len(jobs) + ended) })
		if err != nil {
			return models.ExperimentResult{}, err
		}
		m := Measure(jobs, starts, log.Processors)
		if m.Reservations > 0 {
			accepted = append(accepted, 100*float64(m.Accepted)/float64(m.Reservations))
		}
		if m.Jobs > 0 {
			waits, slowdowns = append(waits, m.MeanWait), append(slowdowns, m.MeanSlowdown)
		}
	}
	return models.ExperimentResult{Acceptance: spreadOf(accepted), Wait: spreadOf(waits), Slowdown: spreadOf(slowdowns)}, nil
}

func spreadOf(values []float64) (s models.Spread) {
	for _, v := range values {
		s.Mean += v / float64(len(values))
	}
	var squares float64
	for _, v := range values {
		squares += (v - s.Mean) * (v - s.Mean)
	}
	s.Deviation = math.Sqrt(squares / float64(max(1, len(values)-1)))
	return s
}
