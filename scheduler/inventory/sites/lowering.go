package sites

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// ShrunkHost is a host as it was, and the size that it now has.
type ShrunkHost struct {
	*models.Host
	Now models.Size
}

func lowerHosts(ctx context.Context, e *edit.Edit, site *models.Site, shrunk []ShrunkHost) error {
	if len(shrunk) == 0 {
		return nil
	}
	var names []string
	var formerSizes []models.Size
	byFormerSize := map[models.Size][]ShrunkHost{}
	for _, host := range shrunk {
		if byFormerSize[host.Size] == nil {
			formerSizes = append(formerSizes, host.Size)
		}
		names, byFormerSize[host.Size] = append(names, host.Name), append(byFormerSize[host.Size], host)
	}
	var all []*models.Hold
	for _, former := range formerSizes {
		hosts, kept := OutgrownHolds(e, site, byFormerSize[former])
		overcommit := e.Before.Site(site.ID).Settings.Overcommit
		lowering := models.Lowering{At: e.Tx.Now, SiteID: site.ID, Hosts: hosts, Size: former, Overcommit: overcommit, Kept: edit.KeptHolds(kept)}
		if err := e.Tx.AddLowering(ctx, lowering); err != nil {
			return err
		}
		all = append(all, kept...)
	}
	return e.ReportHolders(ctx, fmt.Sprintf("%s at %s became smaller than what is booked", check.HostListText(names), site.Name), all)
}

// lowerOvercommit is lowerHosts for a site whose hosts all carry fewer shared instances.
func lowerOvercommit(ctx context.Context, e *edit.Edit, stored, site *models.Site) error {
	if site.CoreLoad(1, false) >= stored.CoreLoad(1, false) {
		return nil
	}
	var shrunk []ShrunkHost
	for _, host := range e.Before.Hosts(e.Before.HostsAt(site.ID)) {
		shrunk = append(shrunk, ShrunkHost{&host, host.Size})
	}
	return lowerHosts(ctx, e, site, shrunk)
}

// OutgrownHolds finds the holds that get less than they were promised: every one
// that has a shrunk host whole, and the instances that no longer fit on one.
func OutgrownHolds(e *edit.Edit, site *models.Site, shrunk []ShrunkHost) (hosts models.HostSet, kept []*models.Hold) {
	var ids, resized []models.ID
	for _, host := range shrunk {
		ids = append(ids, host.ID)
		if host.Now != host.Size {
			resized = append(resized, host.ID)
		}
	}
	hosts, smaller := models.HostsOf(ids...), models.HostsOf(resized...)
	instances := map[models.ID][]*models.Hold{}
	for h := range e.Tx.Snapshot().HostHolds(site.ID, e.FromNow()) {
		if h.Instances == 0 && h.Hosts.Shared(smaller) > 0 {
			kept = append(kept, h)
		} else if h.Instances > 0 && !h.Outside {
			for id := range h.Hosts.Intersect(hosts).All() {
				instances[id] = append(instances[id], h)
			}
		}
	}
	for _, host := range shrunk {
		cores := func(h *models.Hold) int64 { return int64(site.CoreLoad(h.Instances*h.Cores, h.SharesCores())) }
		kept = append(kept, e.OverLimit(instances[host.ID], int64(site.CoreLoad(host.Now.Cores, false)), cores)...)
		for _, amount := range []func(models.Size) int64{
			func(s models.Size) int64 { return int64(s.Bandwidth) },
			func(s models.Size) int64 { return int64(s.Memory) },
			func(s models.Size) int64 { return int64(s.GPUs) },
		} {
			weight := func(h *models.Hold) int64 { return int64(h.Instances) * amount(h.Size) }
			kept = append(kept, e.OverLimit(instances[host.ID], amount(host.Now), weight)...)
		}
	}
	return hosts, kept
}

// needsHosts tests for a part that has enough hosts of its kind, and would not without some.
func needsHosts(e *edit.Edit, leaving models.HostSet) func(*models.Booking) bool {
	return edit.AnyPart(func(part models.Part) bool {
		wish := &placement.Wish{Part: part, MayUseHeadroom: true}
		if image := e.Before.ImageNamed(part.Image); image != nil {
			wish.Classes = image.Classes
		}
		classes := e.Before.Classes
		if site := e.Before.SiteNamed(part.Site); site != nil {
			classes = e.Before.ClassesAt(site.ID)
		}
		var room, lost int
		for _, class := range new(placement.Tally).Filter(wish, classes) {
			each := instancesOn(e, class, part)
			room, lost = room+each*class.Hosts.Len(), lost+each*class.Hosts.Shared(leaving)
		}
		asked := part.Hosts + part.Instances
		return room >= asked && room-lost < asked
	})
}

// instancesOn counts the hosts or instances of a part that one empty host of a class can be.
func instancesOn(e *edit.Edit, class *models.Class, part models.Part) int {
	if part.WholeHosts() > 0 {
		return 1
	}
	site := e.Before.Site(class.SiteID)
	slots := site.CoreLoad(class.Cores, false) / site.CoreLoad(max(1, part.Cores), part.Tenancy != models.Dedicated)
	if part.Memory > 0 {
		slots = min(slots, int(class.Memory/part.Memory))
	}
	if part.GPUs > 0 {
		slots = min(slots, class.GPUs/part.GPUs)
	}
	return slots
}
