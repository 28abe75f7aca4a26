package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// Extend keeps a booking's holds, on the hosts that they have, for
// longer, and re-seats what was booked there next. It fails with what is short.
func (s *Snapshot) Extend(holds []models.Hold, by models.Seconds) (models.Edit, []models.Shortage) {
	d := draft{Snapshot: s}
	var shortages []models.Shortage
	for _, h := range holds {
		extra := models.SpanOf(h.End, by)
		if h.PoolID != 0 {
			shortages = append(shortages, s.poolShortage(poolNeed{s.Inventory.Pool(h.PoolID), h.Amount}, extra)...)
			d = d.apply(lengthen(h, extra.End))
		} else if next, ok := d.extendOnHosts(d.latest(h), extra); ok {
			d, shortages = next, append(shortages, s.spaceShortages(h, extra)...)
		} else {
			shortages = append(shortages, d.hostShortage(d.latest(h), extra))
		}
	}
	return d.edit(), slices.Compact(shortages)
}

func lengthen(h models.Hold, end models.Time) models.Edit {
	longer := h
	longer.End = end
	return models.Edit{Drop: []models.Hold{h}, Put: []models.Hold{longer}}
}

func (d draft) extendOnHosts(h models.Hold, extra models.Span) (draft, bool) {
	inTheWay := d.inTheWayOf(h, extra)
	if slices.ContainsFunc(inTheWay, cannotMove) || d.outgrown(h) != nil {
		return d, false
	}
	d, ok := d.evict(inTheWay, h.Hosts, lengthen(h, extra.End))
	return d, ok && !d.overLent(d.Inventory.Site(h.SiteID), extra)
}

// outgrown finds the hosts that have been made too small for a hold's instances, even with nothing beside them.
func (s *Snapshot) outgrown(h models.Hold) models.HostSet {
	var small []models.ID
	for id := range h.Hosts.All() {
		if h.Instances > 0 && !placement.Of(s.Inventory.Site(h.SiteID), s.Inventory.Host(id), nil).Keeps(&h) {
			small = append(small, id)
		}
	}
	return models.HostsOf(small...)
}

func cannotMove(h models.Hold) bool {
	return h.Pinned || h.MaintenanceID != 0 || h.Outside && h.PoolID == 0
}

// isFixed reports whether a tenant of a host cannot be given another.
func isFixed(tenant *models.Hold) bool { return tenant.Pinned || tenant.Outside }

// inTheWayOf finds the holds that keep one from staying on its hosts for a further span.
func (s *Snapshot) inTheWayOf(h models.Hold, extra models.Span) []models.Hold {
	var holds []models.Hold
	crowded, crowdedByPins := s.crowded(h, extra)
	for other := range s.HostHolds(h.SiteID, extra) {
		if other.Outside && other.End == models.Forever && h.Pinned && h.Instances > 0 && other.Instances == 0 && other.Start < h.End {
			continue // Its host is being drained, which lets what is there go on.
		}
		contested := h.Hosts
		if h.Instances > 0 && other.Instances > 0 {
			contested = crowded
			if isFixed(other) {
				contested = crowdedByPins
			}
		}
		if other.Hosts.Shared(contested) > 0 {
			holds = append(holds, *other)
		}
	}
	return holds
}

// crowded finds the hosts on which other instances leave no room for a hold's
// own, and those on which the pinned ones alone leave none.
func (s *Snapshot) crowded(h models.Hold, span models.Span) (byAny, byPins models.HostSet) {
	if h.Instances == 0 {
		return nil, nil
	}
	var full, fullOfPins []models.ID
	for host, tenants := range s.tenants(h.SiteID, h.Hosts, span) {
		on := placement.Of(s.Inventory.Site(h.SiteID), s.Inventory.Host(host), tenants)
		if !on.Keeps(&h) {
			full = append(full, host)
		}
		on.Tenants = slices.DeleteFunc(tenants, func(t *models.Hold) bool { return !isFixed(t) })
		if !on.Keeps(&h) {
			fullOfPins = append(fullOfPins, host)
		}
	}
	return models.HostsOf(full...), models.HostsOf(fullOfPins...)
}

func (s *Snapshot) hostShortage(h models.Hold, extra models.Span) models.Shortage {
	free, when := h.Hosts.Without(s.outgrown(h)), models.Span{Start: extra.End, End: extra.Start}
	if free.Len() < h.Hosts.Len() {
		when = extra
	}
	for _, other := range s.inTheWayOf(h, extra) {
		free = free.Without(other.Hosts)
		when = models.Span{Start: min(when.Start, other.Start), End: max(when.End, other.End)}
	}
	if site := s.Inventory.Site(h.SiteID); free.Len() == h.Hosts.Len() && s.lentUse[site.ID] != nil {
		return shortage("hosts that "+site.Name+" lends at once", free.Len(), max(0, site.Settings.Lending.MaxHosts-s.lentUse[site.ID].Peak(extra)), extra)
	}
	return shortage("of its hosts at "+s.Inventory.Site(h.SiteID).Name, h.Hosts.Len(), free.Len(), when.Within(extra))
}
