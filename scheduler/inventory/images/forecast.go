package images

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/staging"
)

// forecast is what a site was last thought likely to need.
type forecast struct {
	at     models.Time
	likely []staging.Want
}

// refreshForecast is slow for a large site, so it is done outside the lock, and no more than once in a while.
func (run *dutyRun) refreshForecast(ctx context.Context) error {
	now, at := run.calendar.Now(), run.snapshot.Inventory.Site(run.site)
	if at == nil || !at.Settings.Images.Forecast {
		run.likely = nil
		return nil
	}
	if last, made := run.forecasts.Load(run.site); made && now < last.(forecast).at.Add(staging.ForecastEvery) {
		run.likely = last.(forecast).likely
		return nil
	}
	uses, err := run.store.PastUses(ctx, run.site, models.Span{Start: now.Add(-staging.Remembered), End: now})
	run.likely = nil
	if err == nil && len(uses) > 0 {
		var s *siteState
		if s, err = readSituation(ctx, run.store, run.snapshot, at, now); err == nil {
			run.likely = staging.Forecast(now, habitsOf(run.snapshot.Inventory, at.ID, uses), s.hosts(at))
		}
	}
	if err == nil {
		run.forecasts.Store(run.site, forecast{now, run.likely})
	}
	return err
}

// habitsOf counts each use for the version that the same contract would get now, and expects the next on the same classes.
func habitsOf(inv *models.Inventory, site models.ID, uses []models.PastUse) (habits []staging.Habit) {
	index, lastBooking, classes := map[string]int{}, map[string]models.ID{}, inv.ClassesAt(site)
	for _, use := range uses {
		used := inv.Version(use.VersionID)
		if used == nil {
			continue
		}
		version := inv.ImageNamed(used.Image).VersionFor(use.ContractID)
		if _, known := index[version.Digest]; !known {
			index[version.Digest], habits = len(habits), append(habits, staging.Habit{Digest: version.Digest, Size: version.Size})
		}
		h := &habits[index[version.Digest]]
		if lastBooking[version.Digest] != use.BookingID {
			lastBooking[version.Digest], h.Bursts = use.BookingID, append(h.Bursts, staging.Burst{Span: use.Span})
		}
		h.Bursts[len(h.Bursts)-1].Hosts += use.Hosts.Len()
		for _, class := range classes {
			if class.Hosts.Shared(use.Hosts) > 0 {
				h.Hosts = h.Hosts.Union(class.Hosts)
			}
		}
	}
	return habits
}

// hosts leaves out those that are closed.
func (s *siteState) hosts(site *models.Site) (hosts []staging.Host) {
	fixed, byHost := map[models.CopyKey]bool{}, map[models.ID][]models.ImageCopy{}
	for _, w := range s.Wants {
		fixed[w.CopyKey] = true
	}
	for _, c := range s.Copies {
		byHost[c.HostID] = append(byHost[c.HostID], c)
	}
	freeAt, closed := occupancy(s.snapshot, site.ID, s.Now)
	for id := range s.snapshot.Inventory.HostsAt(site.ID).Without(closed).All() {
		host := staging.Host{ID: id, FreeAt: freeAt[id], Room: s.Settings.Cache}
		for _, c := range slices.DeleteFunc(byHost[id], func(c models.ImageCopy) bool { return !c.State.There() && c.State != models.CopySending }) {
			host.Copies = append(host.Copies, c.Digest)
			if c.Pinned || c.Origin == models.ByHand || fixed[c.CopyKey] || s.InUse[c.CopyKey] {
				host.Needed, host.Room = append(host.Needed, c.Digest), host.Room-c.Size
			}
		}
		hosts = append(hosts, host)
	}
	return hosts
}

// occupancy says when the hosts that are booked whole will be free. One with instances may have room for more.
func occupancy(snapshot *plan.Snapshot, site models.ID, now models.Time) (freeAt map[models.ID]models.Time, closed models.HostSet) {
	freeAt = map[models.ID]models.Time{}
	for h := range snapshot.HostHolds(site, models.SpanOf(now, 1)) {
		if h.BookingID == 0 {
			closed = closed.Union(h.Hosts)
		} else if h.Instances == 0 {
			for host := range h.Hosts.All() {
				freeAt[host] = h.End
			}
		}
	}
	return freeAt, closed
}

// openGuesses adds to a tally the copies that a forecast sent, and that no booking has needed yet.
func openGuesses(tally models.Guesses, copies []models.ImageCopy) *models.Guesses {
	for _, c := range copies {
		if c.Origin == models.ByForecast && c.State.There() {
			tally.Open, tally.Waiting = tally.Open+1, tally.Waiting+c.Size
		}
	}
	return &tally
}
