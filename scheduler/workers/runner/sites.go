package runner

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/session"
	"github.com/berth-portal/berth/scheduler/site"
)

// siteTimeout bounds one call to a driver.
const siteTimeout = time.Minute

// observe asks each part's site, and stores what is new of the processes.
func (v *visit) observe(ctx context.Context) ([]models.Observation, error) {
	seen := make([]models.Observation, len(v.works))
	for i, work := range v.works {
		seen[i] = v.call(ctx, v.launching(work), site.Driver.Observe)
	}
	if err := v.record(ctx, seen); err != nil || v.session == nil {
		return seen, err
	}
	for i, work := range v.works {
		seen[i] = v.session.Observe(work.Part, seen[i])
	}
	return seen, nil
}

func (v *visit) act(ctx context.Context, decision lifecycle.Decision) error {
	for _, part := range decision.Start {
		work := startable(v.launching(v.works[part]))
		if len(work.Slots) == 0 {
			continue
		}
		if held, err := v.stillHeld(ctx, part); !held {
			return err
		}
		if err := v.lease.confirm(ctx); err != nil {
			return err
		}
		v.noteLaunch(part)
		v.call(ctx, work, func(d site.Driver, ctx context.Context, work site.Work) (models.Observation, error) {
			return models.Observation{}, d.Start(ctx, work)
		})
		if err := v.removeReplaced(ctx, work); err != nil {
			return err
		}
	}
	v.stopped = nil
	for _, part := range decision.Stop {
		v.stopped = append(v.stopped, v.call(ctx, v.launching(v.works[part]), site.Driver.Stop))
	}
	return v.record(ctx, v.stopped)
}

// stillHeld must come before the first launch of a part that begins later than its booking. An end just before
// the part's time drops its hold, and nothing would then stop it. Any end that takes the lock after this keeps the hold.
func (v *visit) stillHeld(ctx context.Context, part int) (held bool, err error) {
	b := v.booking
	later := func(h models.Hold) bool { return h.PoolID == 0 && h.Part == part && h.Start > lifecycle.Begins(b) }
	if b.State != models.Starting || v.launched[part] != 0 || !slices.ContainsFunc(b.Current(), later) {
		return true, nil
	}
	nothing := &change{record: func(*calendar.Tx, *models.Booking) error { return nil }}
	if err := v.await(ctx, nothing); err != nil || nothing.current.Sequence == b.Sequence {
		return err == nil, err
	}
	v.booking, v.hostsAreClear = nothing.current, false
	return false, nil
}

// call notes a driver's error. For all that is then known, the part is there and not ready.
func (v *visit) call(ctx context.Context, work site.Work, method func(site.Driver, context.Context, site.Work) (models.Observation, error)) models.Observation {
	ctx, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	var seen models.Observation
	err := fmt.Errorf("this worker has no driver %q", work.Site.Driver)
	if driver := v.Drivers[work.Site.Driver]; driver != nil {
		seen, err = method(driver, ctx, work)
	}
	for i := range seen.Machines {
		seen.Machines[i].Part = work.Part
	}
	if work.Site.Driver.Boots() {
		seen.Processes = session.OfMachines(work.Launches, seen.Machines)
	}
	if v.session != nil {
		v.session.Note(work.Part, seen.Processes)
	}
	if err != nil {
		v.noteSiteError(&work.Site, err)
		return models.Observation{Present: true, Machines: seen.Machines}
	}
	return seen
}

func (v *visit) noteSiteError(at *models.Site, err error) {
	if v.siteError == nil {
		v.siteError = fmt.Errorf("%s: %w", at.Name, err)
	}
}

// record stores what is new of the processes and machines.
func (v *visit) record(ctx context.Context, seen []models.Observation) error {
	var processes []models.Process
	if v.session != nil {
		processes = v.session.Processes
	}
	for i := range processes {
		processes[i].Output, processes[i].Trouble = models.Storable(processes[i].Output), models.Storable(processes[i].Trouble)
	}
	var machines []models.Machine
	for _, part := range seen {
		machines = append(machines, part.Machines...)
	}
	for i := range machines {
		machines[i].BookingID, machines[i].Console, machines[i].Trouble = v.booking.ID, models.Storable(machines[i].Console), models.Storable(machines[i].Trouble)
	}
	return errors.Join(
		keep(ctx, v, processes, (*store.Store).ProcessesOf, func(tx *store.Store, ctx context.Context, changed []models.Process) error {
			return v.saveProcesses(ctx, tx, changed)
		}),
		keep(ctx, v, machines, (*store.Store).MachinesOf, (*store.Store).SaveMachines))
}

func keep[T any](ctx context.Context, v *visit, seen []T,
	read func(*store.Store, context.Context, models.ID) ([]T, error), save func(*store.Store, context.Context, []T) error,
) error {
	if len(seen) == 0 {
		return nil
	}
	stored, err := read(v.Store, ctx, v.booking.ID)
	if len(stored) == len(seen) {
		var changed []T
		for i := range seen {
			if !reflect.DeepEqual(stored[i], seen[i]) {
				changed = append(changed, seen[i])
			}
		}
		seen = changed
	}
	if err != nil || len(seen) == 0 {
		return err
	}
	return v.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := v.lease.hold(ctx, tx); err != nil {
			return err
		}
		return save(tx, ctx, seen)
	})
}
