package feeds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

func busyEntry(b *models.Booking) models.FeedEntry {
	return models.FeedEntry{UID: b.UID, Sequence: b.Sequence, ChangedAt: b.ChangedAt, Span: b.Span, Title: "Busy"}
}

// bookingEntry names no hosts, since re-seating changes them with no new revision.
func bookingEntry(inv *models.Inventory, b *models.Booking) models.FeedEntry {
	entry := busyEntry(b)
	entry.Title, entry.BookingID = b.Name, b.ID
	// Some apps show a cancelled event like any other, so the title says it too.
	if mark := cancelledMark(b); mark != "" {
		entry.Title, entry.Cancelled = mark+": "+b.Name, true
	} else if b.State == models.Pending {
		entry.Title, entry.Tentative = "Pending: "+b.Name, true
	} else if b.Unguaranteed() && b.StartedAt == 0 {
		entry.Title, entry.Tentative = "Not guaranteed: "+b.Name, true
	}
	var sites []string
	parts := slices.Clone(b.Parts)
	for _, h := range b.Holds {
		if site := inv.Site(h.SiteID); site != nil {
			sites = append(sites, site.Name)
			if h.PoolID == 0 {
				parts[h.Part].Site = site.Name
			}
		}
	}
	slices.Sort(sites)
	entry.Location = strings.Join(slices.Compact(sites), ", ")
	entry.Description, entry.MeetingURL = introduction(b)+describe(inv, b, parts), b.Shared().MeetingURL
	return entry
}

func cancelledMark(b *models.Booking) string {
	state := b.State
	if state == models.Ending {
		state = b.Outcome
	}
	switch state {
	case models.Cancelled:
		return "Cancelled"
	case models.Failed:
		return "Failed"
	case models.Preempted:
		return "Preempted"
	default:
		return ""
	}
}

func describe(inv *models.Inventory, b *models.Booking, parts []models.Part) string {
	var lines []string
	for _, part := range parts {
		lines = append(lines, b.Describe(part))
	}
	for _, name := range slices.Sorted(maps.Keys(b.Pools)) {
		lines = append(lines, cmp.Or(inv.PoolNamed(name), &models.Pool{Name: name}).Share(b.Pools[name]))
	}
	lines = append(lines, fmt.Sprintf("Booked by %s for %s.", b.Owner.Label(), b.Community.Name))
	if b.State == models.Confirmed && b.Timing == models.Flexible && !b.Frozen {
		lines = append(lines, "Flexible: it may move within its window.")
	}
	lines = append(lines, securingLines(b)...)
	if b.Reason != "" {
		lines = append(lines, b.Reason)
	}
	return strings.Join(lines, "\n")
}

func securingLines(b *models.Booking) (lines []string) {
	for _, securing := range b.Securing {
		lines = append(lines, securing.Text(func(t models.Time) string {
			return t.In(models.Zone(securing.Site.TimeZone)).Format("Mon 2 Jan 2006, 15:04 MST")
		}))
	}
	return lines
}

// maintenanceEntry is given a stamp, since maintenance has none of its own. One that is given other times is another event.
func maintenanceEntry(inv *models.Inventory, m models.Maintenance, stamp models.Time) models.FeedEntry {
	entry := models.FeedEntry{
		UID:       fmt.Sprintf("berth-maintenance-%s-%d-%d", m.ID, m.Start, m.End),
		ChangedAt: stamp, Span: m.Span, Description: m.Reason,
	}
	if m.End == models.Forever {
		// iCalendar has no open end, and nothing can be booked beyond this one.
		entry.End, entry.Description = m.Start.Add(inv.Ahead+models.MaxDuration), m.Reason+", until further notice"
	}
	if pool := inv.Pool(m.PoolID); pool != nil {
		entry.Title = "Maintenance: " + pool.Share(m.Amount)
	} else if site := inv.Site(m.SiteID); site != nil && m.Whole {
		entry.Title, entry.Location = "Maintenance: all of "+site.Name, site.Name
	} else if site != nil {
		entry.Title, entry.Location = fmt.Sprintf("Maintenance: %s at %s", models.Count(m.Hosts.Len(), "host"), site.Name), site.Name
	}
	return entry
}
