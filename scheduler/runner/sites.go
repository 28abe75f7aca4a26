package runner

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/lifecycle"
	"github.com/berth-portal/berth/scheduler/site"
)

// siteTimeout bounds one call to a driver.
const siteTimeout = time.Minute

// observe asks each part's site, and stores what is new of the processes.
func (v *visit) observe(ctx context.Context, inv *models.Inventory) ([]models.Observation, error) {
	works, err := v.works(ctx, inv)
	if err != nil {
		return nil, err
	}
	seen := make([]models.Observation, len(works))
	for i, work := range works {
		seen[i] = v.call(ctx, work, site.Driver.Observe)
	}
	return seen, v.record(ctx, seen)
}

func (v *visit) act(ctx context.Context, inv *models.Inventory, decision lifecycle.Decision) error {
	works, err := v.works(ctx, inv)
	if err != nil {
		return err
	}
	for _, part := range decision.Start {
		v.noteLaunch(part)
		v.call(ctx, works[part], func(d site.Driver, ctx context.Context, work site.Work) (models.Observation, error) {
			return models.Observation{}, d.Start(ctx, work)
		})
	}
	var last []models.Observation
	for _, part := range decision.Stop {
		last = append(last, v.call(ctx, works[part], site.Driver.Stop))
	}
	return v.record(ctx, last)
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
	var machines []models.Machine
	for _, part := range seen {
		processes, machines = append(processes, part.Processes...), append(machines, part.Machines...)
	}
	for i := range machines {
		machines[i].BookingID, machines[i].Console, machines[i].Trouble = v.booking.ID, storable(machines[i].Console), storable(machines[i].Trouble)
	}
	return errors.Join(
		keep(ctx, v, processes, (*store.Store).ProcessesOf, (*store.Store).SaveProcesses),
		keep(ctx, v, machines, (*store.Store).MachinesOf, (*store.Store).SaveMachines))
}

func keep[T any](ctx context.Context, v *visit, seen []T,
	read func(*store.Store, context.Context, models.ID) ([]T, error), save func(*store.Store, context.Context, []T) error,
) error {
	if seen == nil {
		return nil
	}
	stored, err := read(v.Store, ctx, v.booking.ID)
	if err != nil || reflect.DeepEqual(stored, seen) {
		return err
	}
	return v.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := v.lease.renew(ctx, tx); err != nil {
			return err
		}
		return save(tx, ctx, seen)
	})
}

// storable makes text of whatever a site said.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "?")
}
