package maintenance

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
)

// admit checks maintenance, who plans it and any old version that it replaces. It fills in a pool's site
// and all of what is closed whole, moves a start in the past to now, and closes no cluster where there is none to close.
func admit(inv *models.Inventory, now models.Time, actor models.Actor, m, old *models.Maintenance) error {
	pool := inv.Pool(m.PoolID)
	if pool != nil {
		m.SiteID = pool.SiteID
	}
	if !actor.Operates(m.SiteID) {
		return models.ErrForbidden
	}
	if m.Whole {
		*m = widened(inv, *m)
	}
	site := inv.Site(m.SiteID)
	m.ClosesCluster = m.ClosesCluster && m.PoolID == 0 && site != nil && site.CanClose()
	var invalid models.Invalid
	begun := old != nil && old.Start < now
	switch {
	case old != nil && old.End <= now:
		return models.Conflict("this maintenance is over, and bookings have been credited by it, so it cannot change; record an outage for time that it missed")
	case old != nil && old.End == models.Forever:
		return models.Conflict("Berth keeps this host closed for as long as it is down or drained, so there is nothing to change")
	case begun:
		checkSameTarget(&invalid, m, old)
	case m.PoolID == 0:
		m.Amount = 0
		checkHosts(&invalid, inv, m)
	case pool == nil:
		invalid.Add("pool", "there is no such pool; choose one from the list")
	case len(m.Hosts) > 0:
		invalid.Add("hosts", "maintenance is on hosts or on a pool; plan the other separately")
	case m.Amount < 1 || m.Amount > pool.Size:
		invalid.Add("amount", "use a number from 1 to %d", pool.Size)
	}
	if !begun {
		m.Start = max(m.Start, now)
	}
	switch {
	case m.Start > now.Add(inv.Ahead):
		invalid.Add("start", "maintenance starts at most %s ahead, as bookings do", models.Count(inv.Ahead/models.Day, "day"))
	case m.End <= max(m.Start, now):
		invalid.Add("end", "choose an end after the start, and in the future")
	case m.Length() > models.MaxDuration:
		invalid.Add("end", "maintenance lasts at most a year; for longer, remove the hosts")
	}
	m.Reason = strings.TrimSpace(m.Reason)
	if m.Reason == "" || !models.IsText(m.Reason) || utf8.RuneCountInString(m.Reason) > models.MaxNameLength {
		invalid.Add("reason", "say why, for those who are hit, in at most %d characters", models.MaxNameLength)
	}
	return invalid.Err()
}

func checkHosts(invalid *models.Invalid, inv *models.Inventory, m *models.Maintenance) {
	switch {
	case m.Whole && len(holdsOf(inv, *m)) == 0:
		invalid.Add("site", "this site has no hosts or pools to close; choose another")
	case !m.Whole && (len(m.Hosts) == 0 || len(m.Hosts.Without(inv.HostsAt(m.SiteID))) > 0):
		invalid.Add("hosts", "name hosts of this site, such as n[01-04]")
	}
}

// checkSameTarget keeps what has happened of maintenance as it was, since bookings are credited by it.
func checkSameTarget(invalid *models.Invalid, m, old *models.Maintenance) {
	if m.Whole && old.Whole && m.SiteID == old.SiteID {
		m.Hosts = old.Hosts
	}
	const begun = "this maintenance has begun, so only its end and its reason can change; end it and plan another for the rest"
	if m.Start != old.Start {
		invalid.Add("start", begun)
	}
	if m.SiteID != old.SiteID || m.PoolID != old.PoolID || m.Amount != old.Amount || m.Whole != old.Whole || !slices.Equal(m.Hosts, old.Hosts) {
		invalid.Add("", begun)
	}
}
