package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/features/outages"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// keepClosure gives a host the maintenance and the outage that its state calls for, and no others.
// It takes the calendar lock only if something must change.
func (p *pass) keepClosure(ctx context.Context, state models.HostState) error {
	if state.MaintenanceID == 0 && !state.Down() && !p.isDown(state) && !state.Draining() {
		return nil
	}
	snapshot, err := p.Calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	now := p.Calendar.Now()
	standing, err := standingClosure(ctx, p.Store, state, now)
	if err != nil || serves(standing, p.closureFor(snapshot, state, now)) && state.Down() == p.isDown(state) {
		return err
	}
	return p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		state := state
		if err := p.replaceClosure(ctx, tx, &state); err != nil {
			return err
		}
		if err := p.keepOutage(ctx, tx, &state); err != nil {
			return err
		}
		return tx.SaveHostClosure(ctx, state)
	})
}

// closureFor gives nil for a host that should be open. A drained host closes only after what is
// pinned to it, which goes on running and so must be neither failed nor credited.
func (p *pass) closureFor(snapshot *plan.Snapshot, state models.HostState, now models.Time) *models.Maintenance {
	m := &models.Maintenance{SiteID: p.site.ID, Hosts: models.HostsOf(state.HostID), Span: models.Span{Start: now, End: models.Forever}}
	switch {
	case p.isDown(state):
		m.Reason = p.reason(state.HostID, "is down")
	case state.Draining() && p.has(state.HostID):
		m.Reason = p.reason(state.HostID, "is drained")
		for _, h := range pinnedTo(snapshot, p.site.ID, m.Hosts, now) {
			m.Start = max(m.Start, h.End)
		}
	default:
		return nil
	}
	return m
}

// reason leaves out the driver's words, which may name addresses, since everyone can read it.
func (p *pass) reason(host models.ID, what string) string {
	return fmt.Sprintf("Host %s %s", p.inventory.Host(host).Name, what)
}

// standingClosure gives nil if there is none, or an operator has ended it.
func standingClosure(ctx context.Context, st *store.Store, state models.HostState, now models.Time) (*models.Maintenance, error) {
	if state.MaintenanceID == 0 {
		return nil, nil
	}
	m, err := st.Maintenance(ctx, state.MaintenanceID)
	if errors.Is(err, models.ErrNotFound) || err == nil && m.End <= now {
		return nil, nil
	}
	return m, err
}

func serves(standing, wanted *models.Maintenance) bool {
	if standing == nil || wanted == nil {
		return standing == wanted
	}
	return standing.Reason == wanted.Reason && standing.Start <= wanted.Start
}

func (p *pass) replaceClosure(ctx context.Context, tx *calendar.Tx, state *models.HostState) error {
	// Bookings that have not begun are moved off a drained host, so that it can close sooner.
	host := models.HostsOf(state.HostID)
	for _, h := range pinnedTo(tx.Snapshot(), p.site.ID, host, tx.Now) {
		if state.Draining() && h.Start > tx.Now {
			if _, err := record.Reseat(ctx, tx, h.BookingID, host); err != nil {
				return err
			}
		}
	}
	standing, err := standingClosure(ctx, tx.Store, *state, tx.Now)
	wanted := p.closureFor(tx.Snapshot(), *state, tx.Now)
	if err == nil && standing != nil {
		if serves(standing, wanted) {
			return nil
		}
		err = maintenance.End(ctx, tx, models.System(), standing.ID)
	}
	state.MaintenanceID = 0
	if err != nil || wanted == nil {
		return err
	}
	err = maintenance.Impose(ctx, tx, wanted)
	state.MaintenanceID = wanted.ID
	return err
}

// keepOutage dates an outage from the first miss. One that an operator has closed or withdrawn stays so.
func (p *pass) keepOutage(ctx context.Context, tx *calendar.Tx, state *models.HostState) (err error) {
	switch down := p.isDown(*state); {
	case down && !state.Down():
		o := &models.Outage{SiteID: p.site.ID, Hosts: models.HostsOf(state.HostID), Reason: p.reason(state.HostID, "is down")}
		o.Start = state.MissedSince
		_, err = outages.Record(ctx, tx, models.System(), o)
		state.OutageID = o.ID
	case !down && state.Down():
		var o *models.Outage
		if o, err = tx.Outage(ctx, state.OutageID); err == nil && o.Lasts() {
			o.End = tx.Now
			_, err = outages.Record(ctx, tx, models.System(), o)
		}
		state.OutageID = 0
	}
	return err
}

func pinnedTo(snapshot *plan.Snapshot, site models.ID, hosts models.HostSet, now models.Time) (holds []*models.Hold) {
	for h := range snapshot.HostHolds(site, models.Span{Start: now, End: models.Forever}) {
		if h.BookingID != 0 && h.Pinned && !h.Vacated && h.Hosts.Shared(hosts) > 0 {
			holds = append(holds, h)
		}
	}
	return holds
}

// evacuate deals with the bookings that the rescue cannot re-seat, because a driver has heard of their hosts.
func (p *pass) evacuate(ctx context.Context, down models.HostSet) error {
	if len(down) == 0 {
		return nil
	}
	snapshot, err := p.Calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	var ids []models.ID
	lost := map[models.ID]models.HostSet{}
	for _, h := range pinnedTo(snapshot, p.site.ID, down, p.Calendar.Now()) {
		ids, lost[h.BookingID] = append(ids, h.BookingID), lost[h.BookingID].Union(h.Hosts.Intersect(down))
	}
	slices.Sort(ids) // The oldest have the first choice of what room there is.
	for _, id := range slices.Compact(ids) {
		why := p.reason(models.ID(lost[id][0].From), "is down")
		if n := lost[id].Len(); n > 1 {
			why = fmt.Sprintf("%d of its hosts are down", n)
		}
		err = errors.Join(err, p.Calendar.Write(ctx, func(tx *calendar.Tx) error { return record.MoveOffClosedHosts(ctx, tx, id, lost[id], why) }))
	}
	return err
}
