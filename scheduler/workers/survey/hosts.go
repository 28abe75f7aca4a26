package survey

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/site"
)

// missesToDown is how many passes in a row must miss a host before it is marked down.
const missesToDown = 3

func reportsByName(reports []site.HostReport) map[string]site.HostReport {
	byName := make(map[string]site.HostReport, len(reports))
	for _, report := range reports {
		byName[report.Name] = report
	}
	return byName
}

// noteHosts stores what has changed of the hosts, and brings the calendar into line.
func (p *pass) noteHosts(ctx context.Context, reports []site.HostReport) error {
	states, err := p.Store.HostStates(ctx, p.site.ID)
	if err != nil {
		return err
	}
	byName := reportsByName(reports)
	var changed []models.HostState
	for _, host := range p.hosts {
		last := states[host.ID]
		last.HostID, last.SiteID = host.ID, host.SiteID
		if report, told := byName[host.Name]; told {
			if next := p.after(last, report); next != last {
				states[host.ID], changed = next, append(changed, next)
			}
		}
	}
	if changed != nil {
		if err := p.Store.Transaction(ctx, func(tx *store.Store) error { return tx.SaveHostReports(ctx, changed) }); err != nil {
			return err
		}
	}
	// All are closed before any is evacuated, so that nothing moves to one that is about to be.
	var down []models.ID
	for _, id := range slices.Sorted(maps.Keys(states)) {
		state := states[id]
		err = errors.Join(err, p.keepClosure(ctx, state))
		if p.isDown(state) {
			down = append(down, id)
		}
	}
	return errors.Join(err, p.evacuate(ctx, models.HostsOf(down...)))
}

func (p *pass) after(state models.HostState, report site.HostReport) models.HostState {
	state.Fault, state.Drained, state.Contention = clipped(report.Down), clipped(report.Drained), report.Contention
	if state.Fault == "" {
		state.Misses, state.MissedSince = 0, 0
	} else {
		state.Misses, state.MissedSince = min(state.Misses+1, missesToDown), cmp.Or(state.MissedSince, p.began)
	}
	if limit := p.site.Settings.Migration.Contention; limit > 0 && state.Contention >= limit {
		state.ContendedSince = cmp.Or(state.ContendedSince, p.began)
	} else {
		state.ContendedSince = 0
	}
	return state
}

// isDown counts time as well as passes, which come sooner when an operator asks for something.
func (p *pass) isDown(state models.HostState) bool {
	lasted := p.began >= state.MissedSince.Add((missesToDown-1)*p.Every)
	return state.Misses >= missesToDown && (lasted || state.Down()) && p.has(state.HostID)
}

// has reports whether a host is in the inventory, and not retired.
func (p *pass) has(id models.ID) bool {
	host := p.inventory.Host(id)
	return host != nil && !host.Retired
}

// Drain has a host emptied and given nothing more, or calls that off.
func (s *Service) Drain(ctx context.Context, actor models.Actor, siteName, hostName string, drain bool) error {
	inv, at, err := s.operated(ctx, actor, siteName)
	if err != nil {
		return err
	}
	hosts := inv.Hosts(inv.HostsAt(at.ID))
	i := slices.IndexFunc(hosts, func(h models.Host) bool { return h.Name == hostName })
	if i < 0 {
		return models.ErrNotFound
	}
	by, what := "", "Stopped draining "
	if drain {
		by, what = actor.Label(), "Began to drain "
	}
	return s.Store.Transaction(ctx, func(tx *store.Store) error {
		now := s.Calendar.Now()
		if err := tx.SaveHostDrain(ctx, &hosts[i], by); err != nil {
			return err
		}
		if err := tx.WakeSiteDuty(ctx, at, models.DutySurvey, now); err != nil {
			return err
		}
		return tx.Log(ctx, models.NewEvent(now, actor, what+hostName+" at "+at.Name).AtSite(at.ID))
	})
}
