package runner

import (
	"context"
	"errors"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// estimatesAtOnce bounds one run of the duty, and estimateTimeout the wait for each.
	estimatesAtOnce = 20
	estimateTimeout = 15 * time.Second
	// beyondSight is short of the year that Slurm assumes for a job with no time limit.
	beyondSight = 300 * models.Day
)

// Estimate is the duty models.DutyEstimate. It asks one question at a time, however many members are waiting.
func (r *Runner) Estimate(ctx context.Context, siteID models.ID) (next models.Time, _ error) {
	for range estimatesAtOnce {
		e, err := r.Store.NextEstimate(ctx, siteID, r.Calendar.Now())
		if errors.Is(err, models.ErrNotFound) {
			return models.Forever, nil
		}
		if err != nil {
			return 0, err
		}
		if err := r.answer(ctx, e); err != nil {
			return 0, err
		}
	}
	return r.Calendar.Now(), nil
}

// answer keeps a fault's own words for the operators, since they may name addresses.
func (r *Runner) answer(ctx context.Context, e *models.Estimate) error {
	start, fault := r.askForStart(ctx, e)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	e.AnsweredAt = r.Calendar.Now()
	switch refusal, refused := errors.AsType[*site.Refusal](fault); {
	case refused:
		e.Problem, fault = models.Clipped(refusal.Reason, 500), nil
	case fault != nil:
		e.Problem = "the cluster could not be asked"
	case start > e.AnsweredAt.Add(beyondSight):
		e.Problem = "Slurm sees no end to what is ahead of it, such as jobs with no time limit"
	default:
		e.Start = start
	}
	return errors.Join(fault, r.Store.Transaction(ctx, func(tx *store.Store) error { return tx.AnswerEstimate(ctx, e) }))
}

func (r *Runner) askForStart(ctx context.Context, e *models.Estimate) (models.Time, error) {
	snapshot, err := r.Calendar.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	at := snapshot.Inventory.Site(e.SiteID)
	estimator, can := r.Drivers[at.Driver].(site.Estimator)
	if !can {
		return 0, &site.Refusal{Reason: at.Name + " is no longer a Slurm site"}
	}
	ask, err := r.askFor(ctx, snapshot.Inventory, at, e.Job)
	if err != nil {
		return 0, err
	}
	limited, cancel := context.WithTimeout(ctx, estimateTimeout)
	defer cancel()
	return estimator.Estimate(limited, *at, site.Member{Login: e.Job.Login, Account: e.Job.Account, QOS: e.Job.QOS, Tier: e.Job.Tier}, ask)
}
