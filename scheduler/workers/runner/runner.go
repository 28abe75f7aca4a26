// Package runner does what is due. Under a lease on a step it observes the
// sites, asks the life cycle what to do, does it, and records the result with
// the next step. It knows nothing of how it is woken: any call may come twice,
// late or out of order.
package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// maxDue bounds one look at what is due.
	maxDue     = 2000
	maxBackOff = 5 * models.Minute
)

// Duty is periodic work.
type Duty struct {
	Every models.Seconds
	Run   func(context.Context) error
}

// SiteDuty is work that each site has for itself. It gives the time at which it is next needed.
// Its context ends if the lease is lost, so no two workers do it at once.
type SiteDuty func(ctx context.Context, site models.ID) (next models.Time, err error)

// Runner runs the steps that one worker can take.
type Runner struct {
	Store    *store.Store
	Calendar *calendar.Calendar
	Clock    clockwork.Clock
	// Worker is the name by which a local site asks for this worker.
	Worker  string
	Drivers map[models.Driver]site.Driver
	Duties  map[models.Duty]Duty
	// Hurry is how often a session that is getting ready is looked at. Zero leaves it to the steps, a second apart.
	Hurry      time.Duration
	SiteDuties map[models.Duty]SiteDuty
	// Began, if set, is told how long after its time each step was taken.
	Began func(step *models.Step, late time.Duration)
}

// Due lists the steps that this worker could take now, the longest due first.
func (r *Runner) Due(ctx context.Context) ([]models.Step, error) {
	return r.Store.DueSteps(ctx, r.Worker, r.Calendar.Now(), maxDue)
}

// Run takes a step if it is due and nobody else has it, and otherwise does
// nothing. If the step fails, it is recorded to be tried again later.
func (r *Runner) Run(ctx context.Context, id models.ID) error {
	l, err := r.lease(ctx, id)
	if errors.Is(err, models.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	// A duty that has never run is due at zero.
	if r.Began != nil && l.step.Due > 0 {
		r.Began(l.step, r.Clock.Since(l.step.Due.UTC()))
	}
	leased, stop := l.keep(ctx)
	next, err := r.attend(leased, l)
	stop()
	if errors.Is(err, errStale) || errors.Is(context.Cause(leased), errStale) {
		return nil
	}
	step := *l.step
	step.Due, step.Failures, step.Error = next, 0, ""
	switch now := r.Calendar.Now(); {
	case ctx.Err() != nil:
		step.Due, err = now, nil // The worker is stopping, which is no fault of the step's.
	case err != nil:
		step.Failures, step.Error = l.step.Failures+1, models.Storable(err.Error())
		step.Due = min(now.Add(backOff(step.Failures)), next)
		err = fmt.Errorf("%s: %w", purpose(&step), err)
	}
	return errors.Join(err, l.release(context.WithoutCancel(ctx), &step))
}

// attend gives the step's next time. With an error, that is the latest that a retry may be.
func (r *Runner) attend(ctx context.Context, l *lease) (next models.Time, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			next, err = models.Forever, fmt.Errorf("a fault in Berth: %v\n%s", fault, debug.Stack())
		}
	}()
	if l.step.BookingID != 0 {
		return (&visit{Runner: r, lease: l}).run(ctx)
	}
	if duty := r.SiteDuties[l.step.Duty]; duty != nil {
		if next, err = duty(ctx, l.step.SiteID); err != nil && next <= r.Calendar.Now() {
			next = models.Forever
		}
		return next, err
	}
	duty, known := r.Duties[l.step.Duty]
	if !known {
		return models.Forever, fmt.Errorf("this worker has no duty %q; upgrade it", l.step.Duty)
	}
	err = duty.Run(ctx)
	return r.Calendar.Now().Add(duty.Every), err
}

// purpose names a step in the log.
func purpose(step *models.Step) string {
	switch {
	case step.BookingID != 0:
		return "booking " + step.BookingID.String()
	case step.SiteID != 0:
		return fmt.Sprintf("duty %s of site %s", step.Duty, step.SiteID)
	}
	return "duty " + string(step.Duty)
}

// backOff doubles from one second.
func backOff(failures int) models.Seconds { return min(1<<min(failures-1, 16), maxBackOff) }
