package replay

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// Comparison is a study of a log over several sites. No job may be wider than all of them together.
type Comparison struct {
	*models.Testbed
	Jobs []Job
	// Processors is the size of the log's own machine, which only the study of images uses.
	Processors int
	// Solver may be nil.
	Solver coalloc.Solver
}

// Strategy is one of those that a study compares.
type Strategy struct {
	Name     string
	baseline bool
	replay   func(context.Context, reporter) (*summary, error)
}

// reporter is told how many jobs have ended, and stops the replay with an error.
type reporter func(ended int) error

// Strategies lists the study's, the baselines first.
func (c Comparison) Strategies() []Strategy {
	switch c.Study {
	case models.StudyJoint:
		return c.jointStrategies()
	case models.StudyImages:
		return c.imageStrategies()
	}
	return c.fileStrategies()
}

// Try replays the log. It stops when the context ends, and tells progress how many jobs have ended.
func (s Strategy) Try(ctx context.Context, progress func(ended int)) (models.StrategyResult, error) {
	events := 0
	sum, err := s.replay(ctx, func(ended int) error {
		events++
		if events%reportEvery == 0 {
			progress(ended)
		}
		return ctx.Err()
	})
	if err != nil {
		return models.StrategyResult{}, err
	}
	result, jobs := sum.StrategyResult, float64(max(1, sum.Jobs))
	result.Strategy, result.Baseline, result.Response, result.Wait = s.Name, s.baseline, sum.Response/jobs, sum.Wait/jobs
	return result, nil
}

// summary is a StrategyResult with sums in place of its means.
type summary struct{ models.StrategyResult }

func (s *summary) started(j *Job, now float64, split bool) {
	wait := now - float64(j.Submitted)
	s.Wait, s.MaxWait = s.Wait+wait, max(s.MaxWait, wait)
	if split {
		s.Split++
	}
}

func (s *summary) ended(j *Job, now float64) {
	s.Jobs++
	s.Response += now - float64(j.Submitted)
}
