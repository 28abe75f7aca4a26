package reservations

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Cluster gives what was last learned of a site, or nil unless it reserves and the actor operates it.
func (s *Service) Cluster(ctx context.Context, actor models.Actor, at *models.Site) (*models.Cluster, error) {
	if !at.Driver.MakesReservations() || !actor.Operates(at.ID) {
		return nil, nil
	}
	clusters, err := s.Store.Clusters(ctx)
	cluster := clusters[at.ID]
	if err == nil {
		cluster.Reading, err = s.Store.RulesReading(ctx, at.ID)
	}
	if err == nil && at.Claims() {
		cluster.Claims, err = s.Store.ClaimTotals(ctx, at.ID, s.Calendar.Now().Add(-models.ClaimsSpan))
	}
	return &cluster, err
}

// Plan gives the commands that a pass would run now. It calls the site, and changes nothing there.
func (s *Service) Plan(ctx context.Context, actor models.Actor, siteName string) ([]string, error) {
	at, err := s.operatedCluster(ctx, actor, siteName)
	if err != nil {
		return nil, err
	}
	p, err := s.begin(ctx, at.ID)
	if err != nil {
		return nil, err
	}
	if err := p.look(ctx); err != nil {
		return nil, err
	}
	if err := p.readBookings(ctx); err != nil {
		return nil, err
	}
	return p.commands(p.changes(p.wants())), nil
}

// Withdrawn is what Withdraw took away.
type Withdrawn struct {
	Reservations []string
	Jobs         int
}

// Withdraw pauses a site, and removes all that Berth has made there. It calls the site.
// Bookings stay on the calendar, and are secured again if the site is resumed.
func (s *Service) Withdraw(ctx context.Context, actor models.Actor, siteName string) (gone Withdrawn, err error) {
	at, err := s.operatedCluster(ctx, actor, siteName)
	if err != nil {
		return gone, err
	}
	if err := s.Pause(ctx, actor, siteName, true); err != nil {
		return gone, err
	}
	p, err := s.begin(ctx, at.ID)
	if err != nil {
		return gone, err
	}
	if gone.Jobs, err = p.withdrawPlaceholders(ctx); err != nil {
		return gone, err
	}
	// It looks again each time, since a worker may have had a command under way.
	for range maxRounds {
		found, err := p.withdraw(ctx, &gone)
		if err != nil {
			return gone, err
		}
		if !found {
			return gone, p.recordNone(ctx)
		}
	}
	return gone, fmt.Errorf("%s still has reservations or jobs of Berth's; try again", at.Name)
}

func (p *pass) withdraw(ctx context.Context, gone *Withdrawn) (found bool, err error) {
	if err := p.look(ctx); err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	jobs, err := p.Reserver.EndJobs(limited, *p.site)
	gone.Jobs += jobs
	if err != nil {
		return false, err
	}
	// The reservations of unknown bookings go too.
	p.site, p.unknown = new(p.site.Unhalted()), nil
	p.index()
	for _, name := range slices.Sorted(maps.Keys(p.actual)) {
		if err := p.apply(ctx, site.Change{From: p.actual[name]}); err != nil {
			return false, fmt.Errorf("remove %s: %w", name, err)
		}
		gone.Reservations = append(gone.Reservations, name)
	}
	return jobs+len(p.actual) > 0, nil
}

func (s *Service) operated(ctx context.Context, actor models.Actor, siteName string) (*models.Site, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	switch at := snapshot.Inventory.SiteNamed(siteName); {
	case at == nil:
		return nil, fmt.Errorf("%w: there is no site %q", models.ErrNotFound, siteName)
	case !actor.Operates(at.ID):
		return nil, models.ErrForbidden
	default:
		return at, nil
	}
}

func (s *Service) operatedCluster(ctx context.Context, actor models.Actor, siteName string) (*models.Site, error) {
	at, err := s.operated(ctx, actor, siteName)
	if err == nil && !at.Driver.MakesReservations() {
		return nil, models.Conflictf("%s has the %s driver, which makes no reservations", at.Name, at.Driver)
	}
	return at, err
}
