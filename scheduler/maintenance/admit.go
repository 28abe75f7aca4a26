package maintenance

import (
	"strings"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
)

// admit checks maintenance and who plans it. It fills in a pool's site, and
// moves a start in the past to now.
func admit(inv *models.Inventory, now models.Time, actor models.Actor, m *models.Maintenance) error {
	if !actor.Known() {
		return models.ErrUnauthenticated
	}
	pool := inv.Pool(m.PoolID)
	if pool != nil {
		m.SiteID = pool.SiteID
	}
	if !actor.Operates(m.SiteID) {
		return models.ErrForbidden
	}
	var invalid models.Invalid
	switch {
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
	switch m.Start = max(m.Start, now); {
	case m.Start > now.Add(inv.Ahead):
		invalid.Add("start", "maintenance starts at most %s ahead, as bookings do", models.Count(inv.Ahead/models.Day, "day"))
	case m.End <= m.Start:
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
	known := 0
	for _, class := range inv.ClassesAt(m.SiteID) {
		known += class.Hosts.Shared(m.Hosts)
	}
	if known == 0 || known < m.Hosts.Len() {
		invalid.Add("hosts", "name hosts of this site, such as n[01-04]")
	}
}
