package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// leaseLength is short, since it is how long a killed worker's step waits. A
// step that takes longer has its lease renewed as it goes.
const leaseLength models.Seconds = 4

// maxRenewed bounds the leases that one transaction renews.
const maxRenewed = 1000

// errStale says that another worker has taken the step.
var errStale = errors.New("the lease has passed to another worker")

// lease is the right to run one step.
type lease struct {
	runner *Runner
	step   *models.Step
	// until is when it runs out, as far as this worker knows.
	until atomic.Int64
}

// lease takes those of some steps that are due and that nobody has.
func (r *Runner) lease(ctx context.Context, ids []models.ID) ([]*lease, error) {
	var steps []models.Step
	err := r.Store.Transaction(ctx, func(tx *store.Store) (err error) {
		token, during := rand.Text(), models.SpanOf(r.Calendar.Now(), leaseLength)
		if steps, err = tx.LeaseSteps(ctx, ids, r.Worker, token, during); err != nil || len(steps) == len(ids) {
			return err
		}
		abandoned, err := tx.TakeOverSteps(ctx, ids, r.Worker, token, during)
		if err != nil {
			return err
		}
		steps = append(steps, abandoned...)
		return r.noteTakeOver(ctx, tx, abandoned)
	})
	if err != nil {
		return nil, err
	}
	leases := make([]*lease, len(steps))
	for i := range steps {
		leases[i] = &lease{runner: r, step: &steps[i]}
		leases[i].until.Store(int64(steps[i].LeasedUntil))
	}
	return leases, nil
}

func stepsOf(leases []*lease) []*models.Step {
	steps := make([]*models.Step, len(leases))
	for i, l := range leases {
		steps[i] = l.step
	}
	return steps
}

// isAmong reports whether the lease is the one that its step has.
func (l *lease) isAmong(stored map[models.ID]string) bool { return stored[l.step.ID] == l.step.Lease }

// hold must come first in every transaction that a step has to itself, so that a write under a stale lease is refused.
func (l *lease) hold(ctx context.Context, tx *store.Store) error {
	held, err := tx.HoldLeases(ctx, []*models.Step{l.step}, l.runner.Calendar.Now().Add(leaseLength))
	if err == nil && !l.isAmong(held) {
		return errStale
	}
	return err
}

// confirm must come before a site is asked to make anything. A worker that has been
// frozen would otherwise start what another has ended meanwhile, and nobody would stop it.
func (l *lease) confirm(ctx context.Context) error {
	if l.runner.Calendar.Now().Add(leaseLength/2) <= models.Time(l.until.Load()) {
		return nil
	}
	return l.runner.Store.Transaction(ctx, func(tx *store.Store) error { return l.hold(ctx, tx) })
}

// keeper renews all of a worker's leases together, for as long as it has any.
type keeper struct {
	lock sync.Mutex
	// kept has what ends each lease's context.
	kept map[*lease]context.CancelCauseFunc
	stop context.CancelFunc
}

// keep has the lease renewed until stop is called. The context ends if it is lost.
func (l *lease) keep(ctx context.Context) (leased context.Context, stop func()) {
	k := &l.runner.keeper
	leased, cancel := context.WithCancelCause(ctx)
	k.lock.Lock()
	defer k.lock.Unlock()
	if len(k.kept) == 0 {
		var keeping context.Context
		keeping, k.stop = context.WithCancel(context.WithoutCancel(ctx))
		k.kept = map[*lease]context.CancelCauseFunc{}
		go l.runner.keepLeases(keeping, l.runner.Clock.NewTicker(leaseLength.Duration()/4))
	}
	k.kept[l] = cancel
	return leased, func() {
		cancel(nil)
		k.lock.Lock()
		defer k.lock.Unlock()
		delete(k.kept, l)
		if len(k.kept) == 0 {
			k.stop()
		}
	}
}

func (r *Runner) keepLeases(ctx context.Context, ticker clockwork.Ticker) {
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.Chan():
		}
		r.keeper.lock.Lock()
		kept := maps.Clone(r.keeper.kept)
		r.keeper.lock.Unlock()
		for leases := range slices.Chunk(slices.Collect(maps.Keys(kept)), maxRenewed) {
			// An error may pass before the leases do.
			lost, _ := r.renew(ctx, leases)
			for _, l := range lost {
				kept[l](errStale)
			}
		}
	}
}

// renew gives those of the leases that have passed to another worker, or whose step is gone.
func (r *Runner) renew(ctx context.Context, leases []*lease) (lost []*lease, err error) {
	var until models.Time
	var renewed map[models.ID]string
	err = r.Store.Transaction(ctx, func(tx *store.Store) (err error) {
		until = r.Calendar.Now().Add(leaseLength)
		renewed, err = tx.RenewLeases(ctx, stepsOf(leases), until)
		return err
	})
	if err != nil {
		return nil, err
	}
	var missed []*lease
	for _, l := range leases {
		if l.isAmong(renewed) {
			l.until.Store(int64(until))
		} else {
			missed = append(missed, l)
		}
	}
	if missed == nil {
		return nil, nil
	}
	stored, err := r.Store.Leases(ctx, stepsOf(missed))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(missed, func(l *lease) bool { return l.isAmong(stored) }), nil
}

// result is a step as it is to be stored when its lease is released.
type result struct {
	step models.Step
	err  error
}

// release stores a step's next time, along with those of the others that have just finished.
func (r *Runner) release(ctx context.Context, person models.ID, step models.Step) error {
	own := &result{step: step}
	r.releases.do(person, own, func() {}, func(results []*result) { r.releaseAll(context.WithoutCancel(ctx), results) })
	return own.err
}

func (r *Runner) releaseAll(ctx context.Context, results []*result) {
	steps := make([]*models.Step, len(results))
	for i, res := range results {
		steps[i] = &res.step
	}
	var held map[models.ID]string
	err := r.Store.Transaction(ctx, func(tx *store.Store) (err error) {
		if held, err = tx.RenewLeases(ctx, steps, r.Calendar.Now().Add(leaseLength)); err != nil {
			return err
		}
		for _, step := range steps {
			if held[step.ID] != step.Lease {
				continue
			}
			if err := tx.ReleaseStep(ctx, step); err != nil {
				return err
			}
		}
		return nil
	})
	for _, res := range results {
		// One that was being written is waited for alone.
		res.err = err
		if len(results) > 1 && held[res.step.ID] != res.step.Lease {
			r.releaseAll(ctx, []*result{res})
		}
	}
}
