// Package runner does what is due. Under a lease on a step it observes the
// sites, asks the life cycle what to do, does it, and records the result with
// the next step. It knows nothing of how it is woken: any call may come twice,
// late or out of order.
package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// dueShare bounds how many of one person's steps one look at what is due gives.
	dueShare   = 500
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
	// Portal is the address of the one that opens sessions' links. It is empty if that opens none.
	Portal   string
	Store    *store.Store
	Calendar *calendar.Calendar
	Clock    clockwork.Clock
	// Worker is the name by which a local site asks for this worker.
	Worker  string
	Drivers map[models.Driver]site.Driver
	Duties  map[models.Duty]Duty
	// Hurry is how often one of a site's sessions that are getting ready is looked at. Zero leaves it to the steps, a second apart.
	Hurry      time.Duration
	SiteDuties map[models.Duty]SiteDuty
	// Began, if set, is told how long after its time each step was taken.
	Began func(step *models.Step, late time.Duration)
	// Pause, if set, lets a simulation choose the order of steps that run side by side. It is called with
	// a booking whenever its visit is about to go on, and with zero before changes are gathered for a transaction.
	Pause func(booking models.ID)

	keeper   keeper
	changes  batcher[*change]
	releases batcher[*result]
	// gates has one for each set of sites that bookings are at.
	gates sync.Map
}

// Due lists the steps that this worker could take now. People take turns in it, each with their longest due first.
func (r *Runner) Due(ctx context.Context) ([]models.Step, error) {
	return r.Store.DueSteps(ctx, r.Worker, r.Calendar.Now(), dueShare)
}

// Run takes some steps, and runs them. See Take.
func (r *Runner) Run(ctx context.Context, ids ...models.ID) error {
	run, err := r.Take(ctx, ids)
	if err != nil {
		return err
	}
	return run()
}

// Take leases those of some steps that are due and that nobody else has, and reads their bookings. The function that
// it gives runs them side by side, and must be called at once. A step that fails is recorded to be tried again later.
func (r *Runner) Take(ctx context.Context, ids []models.ID) (run func() error, err error) {
	leases, err := r.lease(ctx, ids)
	if err != nil {
		return nil, err
	}
	bookings, seen := r.readTogether(ctx, leases)
	return func() error {
		var running sync.WaitGroup
		failures := make([]error, len(leases))
		for i, l := range leases {
			v := &visit{Runner: r, lease: l, booking: bookings[l.step.BookingID], view: seen}
			running.Go(func() { failures[i] = r.runStep(ctx, v) })
		}
		running.Wait()
		return errors.Join(failures...)
	}, nil
}

// readTogether gives nothing if it fails. Each visit then reads for itself, so a row that cannot be read fails only its own step.
func (r *Runner) readTogether(ctx context.Context, leases []*lease) (map[models.ID]*models.Booking, *view) {
	var ids []models.ID
	for _, l := range leases {
		if l.step.BookingID != 0 {
			ids = append(ids, l.step.BookingID)
		}
	}
	if ids == nil {
		return nil, nil
	}
	bookings, err := r.Store.BookingsWithHolds(ctx, ids)
	if err != nil {
		return nil, nil
	}
	seen, _ := r.look(ctx)
	return bookings, seen
}

// runStep runs one leased step, and releases it. A duty uses only the visit's lease.
func (r *Runner) runStep(ctx context.Context, v *visit) error {
	step := *v.lease.step
	// A duty that has never run is due at zero.
	if r.Began != nil && step.Due > 0 {
		r.Began(v.lease.step, r.Clock.Since(step.Due.UTC()))
	}
	leased, stop := v.lease.keep(ctx)
	defer stop()
	next := models.Forever
	err := recovered(func() (err error) {
		if step.BookingID != 0 {
			next, err = v.run(leased)
		} else {
			next, err = r.doDuty(leased, &step)
		}
		return err
	})
	if errors.Is(err, errStale) || errors.Is(context.Cause(leased), errStale) || v.removedStep {
		return nil
	}
	step.Due, step.Failures, step.Error = next, 0, ""
	now := r.Calendar.Now()
	switch {
	case ctx.Err() != nil:
		step.Due, err = now, nil // The worker is stopping, which is no fault of the step's.
	case err != nil:
		step.Failures, step.Error = v.lease.step.Failures+1, models.Storable(err.Error())
		step.Due = min(now.Add(backOff(step.Failures)), next)
		err = fmt.Errorf("%s: %w", purpose(&step), err)
	}
	return errors.Join(err, r.release(ctx, v.person, step))
}

// doDuty gives the step's next time. With an error, that is the latest that a retry may be.
func (r *Runner) doDuty(ctx context.Context, step *models.Step) (next models.Time, err error) {
	if duty := r.SiteDuties[step.Duty]; duty != nil {
		if next, err = duty(ctx, step.SiteID); err != nil && next <= r.Calendar.Now() {
			next = models.Forever
		}
		return next, err
	}
	duty, known := r.Duties[step.Duty]
	if !known {
		return models.Forever, fmt.Errorf("this worker has no duty %q; upgrade it", step.Duty)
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

func (r *Runner) pause(booking models.ID) {
	if r.Pause != nil {
		r.Pause(booking)
	}
}
