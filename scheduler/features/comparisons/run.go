package comparisons

import (
	"context"
	"errors"
	"os"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/replay"
)

// longestRun keeps one replay from holding up the others for ever.
const longestRun = models.Hour

var errDeleted = errors.New("the replay was deleted")

// Run is the duty that runs the replays, one after another. One that a killed worker left goes on from its last finished trial.
func (s *Service) Run(ctx context.Context) error {
	for {
		r, err := s.store.NextReplay(ctx)
		if errors.Is(err, models.ErrNotFound) {
			all, err := s.store.Replays(ctx)
			if err == nil {
				s.uploads.sweep(all, s.calendar.Now())
			}
			return err
		} else if err != nil {
			return err
		}
		if err := s.finish(ctx, r); err != nil && !errors.Is(err, errDeleted) {
			return err
		}
		s.uploads.remove(r.File)
	}
}

func (s *Service) finish(ctx context.Context, r *models.Replay) error {
	err := s.tryAll(ctx, r)
	if fault, theLogs := errors.AsType[models.Conflict](err); theLogs {
		r.Error = shown(fault.Error())
	} else if err != nil {
		return err
	}
	r.Finished = true
	return s.note(ctx, r)
}

func (s *Service) tryAll(ctx context.Context, r *models.Replay) error {
	r.Percent = max(1, r.Percent)
	if err := s.note(ctx, r); err != nil {
		return err
	}
	log, err := s.read(ctx, r)
	if err != nil {
		return err
	}
	r.Processors, r.Guessed, r.Skipped = log.Processors, r.Guessed || log.Guessed, log.Skipped
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var strategies []replay.Strategy
	if r.Testbed != nil {
		strategies = replay.Comparison{Testbed: r.Testbed, Jobs: log.Jobs, Processors: log.Processors, Solver: s.Solver}.Strategies()
	}
	began, noted := s.calendar.Now(), models.Time(0)
	progress := func(ended int) {
		if now := s.calendar.Now(); now > began.Add(longestRun) {
			stop(models.Conflictf("it was stopped after %s; choose fewer policies or a shorter log, or use berth replay", longestRun))
		} else if now != noted {
			done, all := len(r.Trials)+len(r.StrategyResults), len(r.Policies)+len(strategies)
			noted, r.Percent = now, max(1, 100*(done*len(log.Jobs)+ended)/(all*len(log.Jobs)))
			if err := s.note(ctx, r); err != nil {
				stop(err)
			}
		}
	}
	for _, policy := range r.Policies[len(r.Trials):] {
		starts, err := replay.Run(running, log.Jobs, log.Processors, policy, progress)
		if err != nil {
			return context.Cause(running)
		}
		r.Trials = append(r.Trials, replay.Describe(log, policy, starts))
	}
	// A worker that takes over may have no solver, and so one strategy fewer.
	for _, strategy := range strategies[min(len(strategies), len(r.StrategyResults)):] {
		result, err := strategy.Try(running, progress)
		if err != nil {
			return context.Cause(running)
		}
		r.StrategyResults = append(r.StrategyResults, result)
	}
	return nil
}

func (s *Service) read(ctx context.Context, r *models.Replay) (*replay.Log, error) {
	if r.SiteID != 0 {
		return s.history(ctx, r.SiteID, r.Processors)
	}
	file, err := os.Open(s.uploads.path(r.File))
	if errors.Is(err, os.ErrNotExist) {
		return nil, models.Conflict("the worker cannot find the file; check that it shares the portal's data folder, and send the file again")
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	log, err := replay.Read(file, r.Processors)
	return log, inLog(err)
}

// inLog marks an error as the log's, so that it ends the replay and is shown. Any other is Berth's own, and the duty tries again.
func inLog(err error) error {
	if err == nil {
		return nil
	}
	return models.Conflict(err.Error())
}

func (s *Service) note(ctx context.Context, r *models.Replay) error {
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		wanted, err := tx.NoteReplay(ctx, r)
		if err == nil && !wanted {
			return errDeleted
		}
		return err
	})
}
