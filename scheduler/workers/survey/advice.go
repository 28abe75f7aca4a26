package survey

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

const (
	// soon is how long before maintenance its hosts are emptied.
	soon = models.Hour
	// rest is how long a migrated instance is not moved for contention, and the host that it left is given no other.
	rest = 30 * models.Minute
	// retryAfter keeps a migration that fails from being tried again at every pass.
	retryAfter = 5 * models.Minute
)

// adviceInput is all that advice depends on.
type adviceInput struct {
	snapshot *plan.Snapshot
	site     *models.Site
	now      models.Time
	states   map[models.ID]models.HostState
	// closing is the maintenance that is in force or soon will be, and recent the migrations within the rest.
	closing []models.Maintenance
	recent  []models.SlotMigration
}

// machine is a slot with its booking.
type machine struct {
	display.SlotInUse
	booking *models.Booking
}

func readScene(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, at *models.Site, now models.Time) (sc *adviceInput, err error) {
	sc = &adviceInput{snapshot: snapshot, site: at, now: now}
	if sc.states, err = st.HostStates(ctx, at.ID); err != nil {
		return nil, err
	}
	if sc.closing, err = st.MaintenanceDuring(ctx, models.SpanOf(now, soon)); err != nil {
		return nil, err
	}
	sc.recent, err = st.SlotMigrationsSince(ctx, now.Add(-rest))
	return sc, err
}

// running gives the machines at the site, of which there are none if its driver makes none.
func (sc *adviceInput) running(ctx context.Context, st *store.Store) (machines []machine, err error) {
	if !sc.site.Driver.Boots() {
		return nil, nil
	}
	active, err := st.Bookings(ctx, models.BookingFilter{SiteID: sc.site.ID, States: []models.State{models.Active}})
	for i := range active {
		b := &active[i]
		for _, slot := range b.Slots() {
			if host := sc.snapshot.Inventory.Host(slot.HostID); host != nil && host.SiteID == sc.site.ID {
				part := b.Parts[slot.Part]
				shared := part.WholeHosts() == 0 && len(slot.Pins) == 0 && part.GPUs == 0
				machines = append(machines, machine{display.SlotInUse{BookingID: b.ID, Booking: b.Name, Slot: slot, Shared: shared}, b})
			}
		}
	}
	return machines, err
}

// advise moves every shared instance off a host that must be emptied, but only one, the largest
// that has somewhere to go, off a contended host: that may be enough.
func (sc *adviceInput) advise(machines []machine) (advice []display.MigrationAdvice) {
	machines = slices.Clone(machines)
	slices.SortStableFunc(machines, func(a, b machine) int {
		return cmp.Or(cmp.Compare(a.HostID, b.HostID), cmp.Compare(b.booking.Parts[b.Part].Cores, a.booking.Parts[a.Part].Cores))
	})
	relieved := map[models.ID]bool{}
	for _, m := range machines {
		if m.From != nil {
			relieved[m.From.HostID] = true
		}
	}
	for _, m := range machines {
		if !m.Shared || !m.InPlace() || sc.states[m.HostID].Misses > 0 || len(advice) == maxListed {
			continue
		}
		reason, contention := sc.reasonToMove(m)
		if reason == "" || contention && relieved[m.HostID] {
			continue
		}
		target, found := record.MigrationTarget(sc.snapshot, sc.now, m.booking, m.Slot, sc.unfit(contention))
		if found || !contention {
			advice, relieved[m.HostID] = append(advice, display.MigrationAdvice{SlotInUse: m.SlotInUse, Reason: reason, Target: target}), true
		}
	}
	return advice
}

// reasonToMove is empty if there is none.
func (sc *adviceInput) reasonToMove(m machine) (reason string, contention bool) {
	state, host := sc.states[m.HostID], sc.snapshot.Inventory.Host(m.HostID).Name
	switch {
	case state.Draining():
		return host + " is being drained", false
	case slices.ContainsFunc(sc.closing, func(c models.Maintenance) bool { return c.Hosts.Has(m.HostID) && c.Start < m.booking.End }):
		return host + " has maintenance before the booking ends", false
	case sc.contended(state) && sc.lastMigrated(m.SlotInUse) == 0:
		return fmt.Sprintf("guests on %s wait for a core %d%% of the time", host, state.Contention), true
	}
	return "", false
}

// contended counts from the last migration off the host, which has to be seen not to have helped.
func (sc *adviceInput) contended(state models.HostState) bool {
	since := state.ContendedSince
	for _, m := range sc.recent {
		if m.FromID == state.HostID {
			since = max(since, m.At)
		}
	}
	return state.ContendedSince != 0 && sc.now >= since.Add(sc.site.Settings.Migration.For)
}

// lastMigrated is zero if that was not recent.
func (sc *adviceInput) lastMigrated(p display.SlotInUse) models.Time {
	for _, m := range sc.recent {
		if m.BookingID == p.BookingID && m.Part == p.Part && m.Rank == p.Rank {
			return m.At
		}
	}
	return 0
}

// unfit gives the hosts that are no target. To relieve contention a host must be well below
// the limit, and not one that was just relieved itself, or instances would go back and forth.
func (sc *adviceInput) unfit(forContention bool) models.HostSet {
	var ids []models.ID
	for id, state := range sc.states {
		if state.Misses > 0 || state.Draining() || forContention && 2*state.Contention >= sc.site.Settings.Migration.Contention {
			ids = append(ids, id)
		}
	}
	for _, m := range sc.recent {
		if forContention {
			ids = append(ids, m.FromID)
		}
	}
	return models.HostsOf(ids...)
}
