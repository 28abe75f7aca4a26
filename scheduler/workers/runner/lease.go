package runner

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// leaseLength is short, since it is how long a killed worker's step waits. A
// step that takes longer renews its lease as it goes.
const leaseLength models.Seconds = 4

// errStale says that another worker has taken the step.
var errStale = errors.New("the lease has passed to another worker")

// lease is the right to run one step.
type lease struct {
	runner *Runner
	step   *models.Step
}

func (r *Runner) lease(ctx context.Context, id models.ID) (*lease, error) {
	l := &lease{runner: r}
	err := r.Store.Transaction(ctx, func(tx *store.Store) (err error) {
		during := models.SpanOf(r.Calendar.Now(), leaseLength)
		if l.step, err = tx.LeaseStep(ctx, id, r.Worker, rand.Text(), during); !errors.Is(err, models.ErrNotFound) {
			return err
		}
		if l.step, err = tx.TakeOverStep(ctx, id, r.Worker, rand.Text(), during); err != nil {
			return err
		}
		return r.noteTakeOver(ctx, tx, l.step)
	})
	return l, err
}

// renew must come first in every transaction of a step, so that a write under a stale lease is refused.
func (l *lease) renew(ctx context.Context, tx *store.Store) error {
	held, err := tx.RenewLease(ctx, l.step, l.runner.Calendar.Now().Add(leaseLength))
	if err == nil && !held {
		return errStale
	}
	return err
}

// confirm must come before a site is asked to make anything. A worker that has been
// frozen would otherwise start what another has ended meanwhile, and nobody would stop it.
func (l *lease) confirm(ctx context.Context) error {
	if l.runner.Calendar.Now().Add(leaseLength/2) <= l.step.LeasedUntil {
		return nil
	}
	return l.runner.Store.Transaction(ctx, func(tx *store.Store) error { return l.renew(ctx, tx) })
}

// keep renews the lease until stop is called. The context ends if it is lost.
func (l *lease) keep(ctx context.Context) (leased context.Context, stop func()) {
	leased, cancel := context.WithCancelCause(ctx)
	ticker := l.runner.Clock.NewTicker(leaseLength.Duration() / 4)
	go func() {
		for {
			select {
			case <-leased.Done():
				return
			case <-ticker.Chan():
				// Any other error may pass before the lease does.
				err := l.runner.Store.Transaction(ctx, func(tx *store.Store) error { return l.renew(ctx, tx) })
				if errors.Is(err, errStale) {
					cancel(err)
				}
			}
		}
	}()
	return leased, func() {
		ticker.Stop()
		cancel(nil)
	}
}

func (l *lease) release(ctx context.Context, result *models.Step) error {
	return l.runner.Store.Transaction(ctx, func(tx *store.Store) error { return tx.ReleaseStep(ctx, result) })
}
