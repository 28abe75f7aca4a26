// Package reservations keeps each cluster in step with the calendar, and the calendar with what
// others use there. A pass looks at the cluster, works out what should exist, and applies the
// difference. That deciding is pure: see siteState. It knows Slurm only as a site.Reserver.
package reservations

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// siteTimeout bounds one call to the driver.
	siteTimeout = time.Minute
	// maxListed bounds the commands that are kept for a site's page, and maxText each thing that a site says.
	maxListed = 200
	maxText   = 2000
)

// Service secures bookings at the sites that reserve.
type Service struct {
	Store    *store.Store
	Calendar *calendar.Calendar
	Reserver site.Reserver

	// layouts has, for each site, the layouts of the jobs that were last seen running. A job keeps its own, so each is asked for once.
	layouts sync.Map
	// lastStuck has, for each site, the bookings that the last pass found stuck.
	lastStuck sync.Map
}

// Run is the duty models.DutyReserve.
func (s *Service) Run(ctx context.Context, siteID models.ID) (next models.Time, err error) {
	p, err := s.begin(ctx, siteID)
	if err != nil {
		return 0, err
	}
	if !p.site.Driver.MakesReservations() {
		return models.Forever, p.forget(ctx)
	}
	finished, err := p.converge(ctx)
	if ctx.Err() != nil {
		return 0, ctx.Err() // What a worker hears as it stops is not the site's doing.
	}
	next = s.Calendar.Now()
	if err = errors.Join(append(p.troubles, err)...); finished || err != nil {
		next = next.Add(p.site.Settings.Slurm.Poll())
	}
	return next, errors.Join(err, p.saveCluster(ctx, err), p.askForRules(ctx))
}

// saveCluster writes only if something is new.
func (p *pass) saveCluster(ctx context.Context, problem error) error {
	last := p.clusters[p.site.ID]
	now := last
	now.SiteID, now.Problem, now.Commands = p.site.ID, "", p.withheld[:min(len(p.withheld), maxListed)]
	if p.cluster.Nodes != nil {
		now.Lead, now.Licences, now.Closures = p.lead(), p.cluster.Licences, p.closuresSeen(p.problems)
	}
	if problem != nil {
		now.Problem = clipped(problem.Error())
	}
	if reflect.DeepEqual(now, last) {
		return nil
	}
	return p.Store.Transaction(ctx, func(tx *store.Store) error { return tx.SaveCluster(ctx, now) })
}

// clipped makes a site's words fit to store.
func clipped(text string) string {
	return models.Clipped(text, maxText)
}
