package reservations

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

// use is a job or a reservation that is not Berth's, from now on.
type use struct {
	models.Span
	// hosts are those of which it leaves nothing.
	hosts models.HostSet
	// shares are what it has of others.
	shares   []share
	licences map[string]int
	// isJob says that it may end at any time.
	isJob bool
}

func (s *siteState) othersUses() (uses []use) {
	for i := range s.cluster.Reservations {
		if r := &s.cluster.Reservations[i]; !s.owns(r.Name) || s.isKeptByJobs(r) {
			u := s.useOfReservation(r)
			for u.Span = range occurrences(r, models.Zone(s.site.TimeZone), s.now.Add(s.snapshot.Inventory.Ahead)) {
				uses = append(uses, u)
			}
		} else {
			uses = append(uses, use{Span: r.Span, shares: s.padding(r)})
		}
	}
	for i := range s.cluster.Jobs {
		job := &s.cluster.Jobs[i]
		if p, own := s.placeholders[job.ID]; own {
			// Until its booking's hold begins, a placeholder counts as outside use.
			uses = append(uses, use{Span: models.Span{End: p.From}, hosts: p.Hosts, isJob: true})
		} else if job.Running && !s.owns(job.Reservation) {
			uses = append(uses, s.useOfJob(job))
		}
	}
	uses = append(uses, s.beyondBookings()...)
	for i := range uses {
		uses[i].Start = max(uses[i].Start, s.now)
	}
	return slices.DeleteFunc(uses, func(u use) bool { return u.Length() <= 0 })
}

// unusable gives the hosts that are down, and those that take no new jobs or are in no open partition that is lent.
func (s *siteState) unusable() (down, drained models.HostSet) {
	var downIDs, drainedIDs []models.ID
	for name, id := range s.hosts {
		if node := s.node(name); node.Down != "" {
			downIDs = append(downIDs, id)
		} else if node.Drained != "" || !s.isOpen(node) {
			drainedIDs = append(drainedIDs, id)
		}
	}
	return models.HostsOf(downIDs...), models.HostsOf(drainedIDs...)
}

// busyHosts gives a hold for each span over which some hosts are not to be had. A host is in one at a time.
func (s *siteState) busyHosts(uses []use) (holds []models.Hold) {
	down, drained := s.unusable()
	var closed models.HostSet
	for h := range s.snapshot.HostHolds(s.site.ID, models.SpanOf(s.now, 1)) {
		if h.MaintenanceID != 0 && h.End == models.Forever {
			closed = closed.Union(h.Hosts) // The survey has closed it by now.
		}
	}
	spans := map[models.ID][]models.Span{}
	for _, u := range append(slices.Clip(uses), use{Span: s.ahead(), hosts: down.Union(drained)}) {
		if u.hosts == nil {
			continue
		}
		for id := range u.hosts.Without(closed).All() {
			spans[id] = append(spans[id], u.Span)
		}
	}
	hosts := map[models.Span][]models.ID{}
	for id, own := range spans {
		for _, span := range joined(own) {
			hosts[span] = append(hosts[span], id)
		}
	}
	for _, span := range slices.SortedFunc(maps.Keys(hosts), earliest) {
		holds = append(holds, models.Hold{Outside: true, ReporterID: s.site.ID, SiteID: s.site.ID, Span: span, Hosts: models.HostsOf(hosts[span]...)})
	}
	return holds
}

func earliest(a, b models.Span) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
}

func joined(spans []models.Span) (all []models.Span) {
	for _, span := range slices.SortedFunc(slices.Values(spans), earliest) {
		if last := len(all) - 1; last >= 0 && span.Start <= all[last].End {
			all[last].End = max(all[last].End, span.End)
		} else {
			all = append(all, span)
		}
	}
	return all
}

// busyLicences gives holds for what others leave a pool short of. They use first the seats that the cluster has beyond the pool's.
func (s *siteState) busyLicences(uses []use, pool *models.Pool) (holds []models.Hold) {
	name, steps := s.site.Settings.Slurm.LicenceFor(pool), map[models.Time]int{}
	for _, u := range uses {
		// A licence server that Berth polls has already told of what runs.
		if n := u.licences[name]; n > 0 && (!u.isJob || !pool.Polled()) {
			steps[u.Start] += n
			steps[u.End] -= n
		}
	}
	level, times := -max(0, s.cluster.Licences[name]-pool.Size), slices.Sorted(maps.Keys(steps))
	for i := 1; i < len(times); i++ {
		level += steps[times[i-1]]
		if level > 0 && pool.Size > 0 {
			span := models.Span{Start: times[i-1], End: times[i]}
			holds = append(holds, models.Hold{Outside: true, ReporterID: s.site.ID, SiteID: pool.SiteID, PoolID: pool.ID, Span: span, Amount: min(level, pool.Size)})
		}
	}
	return holds
}

// outsideHolds gives all that the calendar should have for the site's other users.
func (s *siteState) outsideHolds() []models.Hold {
	uses := s.othersUses()
	holds := append(s.busyHosts(uses), s.busyShares(uses)...)
	for i := range s.snapshot.Inventory.Pools {
		// Another cluster's pool of the same name is not this one's licence.
		pool := &s.snapshot.Inventory.Pools[i]
		if home := s.snapshot.Inventory.Site(pool.SiteID); s.has(s.site, pool) && (home == nil || home.ID == s.site.ID || !s.has(home, pool)) {
			holds = append(holds, s.busyLicences(uses, pool)...)
		}
	}
	return holds
}

// reported gives the holds that the calendar has now for the site's other users.
func (s *siteState) reported() (holds []models.Hold) {
	note := func(h *models.Hold) bool {
		if h.ReporterID == s.site.ID {
			holds = append(holds, *h)
		}
		return true
	}
	s.snapshot.HostHolds(s.site.ID, s.ahead())(note)
	for _, pool := range s.snapshot.Inventory.Pools {
		s.snapshot.PoolHolds(pool.ID, s.ahead())(note)
	}
	return holds
}

// outsideEdit has only the differences, so it is empty on a quiet cluster.
func (s *siteState) outsideEdit() (edit models.Edit) {
	type key struct {
		models.Span
		models.Size
		pool, host models.ID
		amount     int
	}
	keyOf := func(h *models.Hold) key {
		k := key{Span: h.Within(s.ahead()), Size: h.Size, pool: h.PoolID, amount: h.Amount}
		if h.Instances > 0 {
			k.host = models.ID(h.Hosts[0].From)
		}
		return k
	}
	wanted, reported := s.outsideHolds(), s.reported()
	missing := make(map[key]models.HostSet, len(wanted))
	for i := range wanted {
		missing[keyOf(&wanted[i])] = wanted[i].Hosts
	}
	for i := range reported {
		h := &reported[i]
		if hosts, found := missing[keyOf(h)]; found && slices.Equal(hosts, h.Hosts) {
			delete(missing, keyOf(h))
		} else {
			edit.Drop = append(edit.Drop, *h)
		}
	}
	for i := range wanted {
		if _, found := missing[keyOf(&wanted[i])]; found {
			edit.Put = append(edit.Put, wanted[i])
		}
	}
	return edit
}
