package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// Spare finds places for n more of a part's hosts or instances, beside a hold that it has, from a time
// until that ends. The slots have no ranks. The edit re-seats others to make room, and holds nothing.
// Session is the length of the booking, if it is one.
func (s *Snapshot) Spare(part models.Part, session models.Seconds, beside models.Hold, from models.Time, n int, avoid models.HostSet) ([]models.Slot, models.Edit, bool) {
	need, wish := newNeed(s.Inventory, part)
	site := s.Inventory.Site(beside.SiteID)
	own := s.Inventory.Host(models.ID(beside.Hosts[0].From))
	classes := slices.DeleteFunc(new(placement.Tally).Filter(wish.At(site, session), s.Inventory.ClassesAt(beside.SiteID)), func(class *models.Class) bool {
		// A whole host is replaced by no less than was paid for.
		smaller := class.Cores < own.Cores || class.Memory < own.Memory || class.GPUs < own.GPUs
		return part.OneSubnet && class.Subnet != own.Subnet || need.Hosts > 0 && smaller || !class.Node.CanReplace(&own.Node)
	})
	like := models.Hold{Span: models.Span{Start: from, End: beside.End}, SiteID: beside.SiteID, Part: beside.Part, VersionID: beside.VersionID}
	if like.Length() <= 0 {
		return nil, models.Edit{}, false
	}
	d, fence := draft{Snapshot: s}.add(models.Hold{MaintenanceID: -1, Span: like.Span, SiteID: like.SiteID, Hosts: avoid})
	var ok bool
	if need.Instances > 0 {
		d, ok = d.seatInstances(like, need.instance(), n, classes)
	} else {
		d, ok = d.seatSpareHosts(like, n, classes)
	}
	// What takes the place of another host adds nothing for long, so the site's cap is not asked.
	if !ok || avoid == nil && d.overLent(site, like.Span) {
		return nil, models.Edit{}, false
	}
	holds := d.fresh(like.Part)
	return models.SlotsOf(holds), d.apply(models.Edit{Drop: append(holds, fence)}).edit(), true
}

func (d draft) seatSpareHosts(like models.Hold, n int, classes []*models.Class) (draft, bool) {
	counted, ok := allotment{capacity: func(class *models.Class) int { return d.freeByReseating(class, like.Span) }}.with(like.Part, n, classes)
	if !ok {
		return d, false
	}
	return d.seatHosts(like, slices.DeleteFunc(counted.shares, func(s share) bool { return s.hosts == 0 }))
}
