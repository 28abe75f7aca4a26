package runner

import (
	"context"
	"fmt"
	"reflect"
	"slices"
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
	if err != nil {
		if v.siteError == nil {
			v.siteError = fmt.Errorf("%s: %w", work.Site.Name, err)
		}
		return models.Observation{Present: true}
	}
	return seen
}

// works describes each part of the booking to its driver.
func (v *visit) works(ctx context.Context, inv *models.Inventory) ([]site.Work, error) {
	b := v.booking
	var application *models.Application
	if b.Application != "" {
		var err error
		if application, err = v.Store.ApplicationNamed(ctx, b.Application); err != nil {
			return nil, fmt.Errorf("application %s: %w", b.Application, err)
		}
	}
	works := make([]site.Work, len(b.Parts))
	for _, h := range b.Holds {
		if h.PoolID != 0 {
			continue
		}
		slots := works[h.Part].Slots
		for id := range h.Hosts.All() {
			host := inv.Host(id)
			if h.Instances == 0 {
				slots = append(slots, site.Slot{Host: *host, Size: host.Size})
			}
			slots = append(slots, slices.Repeat([]site.Slot{{Host: *host, Size: h.Size}}, h.Instances)...)
		}
		works[h.Part] = site.Work{Site: *inv.Site(h.SiteID), BookingID: b.ID, UID: b.UID, Part: h.Part, Span: b.Span, Slots: slots, Application: application}
		works[h.Part].Licences = site.LicencesOf(inv, b.Pools)
	}
	// A part whose hold had not begun when the booking was cut short was never started.
	return slices.DeleteFunc(works, func(w site.Work) bool { return w.Slots == nil }), nil
}

func (v *visit) record(ctx context.Context, seen []models.Observation) error {
	var processes []models.Process
	for _, part := range seen {
		processes = append(processes, part.Processes...)
	}
	if processes == nil {
		return nil
	}
	stored, err := v.Store.ProcessesOf(ctx, v.booking.ID)
	if err != nil || reflect.DeepEqual(stored, processes) {
		return err
	}
	return v.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := v.lease.renew(ctx, tx); err != nil {
			return err
		}
		return tx.SaveProcesses(ctx, processes)
	})
}
