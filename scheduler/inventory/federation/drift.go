package federation

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/scheduler/inventory/check"
)

func (a *applier) unfiled(thing string) bool {
	last := a.record.last[thing]
	return a.record.given[thing] == nil && (last == nil || last.Dropped)
}

// listUnfiled completes a report of drift with what has been added on pages. Applying leaves that, whatever it is told.
func (a *applier) listUnfiled(ctx context.Context) error {
	x, err := export(ctx, a.Tx.Store, a.Tx.Now)
	if err != nil {
		return err
	}
	list := func(thing string) {
		if a.unfiled(thing) {
			a.Report.Unfiled = append(a.Report.Unfiled, thing)
		}
	}
	for _, site := range x.Sites {
		list("site " + site.Name)
		var added []string
		for _, host := range x.inv.Hosts(x.inv.HostsAt(x.inv.SiteNamed(site.Name).ID)) {
			if a.unfiled(hostThing(host.Name, site.Name)) {
				added = append(added, host.Name)
			}
		}
		if added != nil {
			a.Report.Unfiled = append(a.Report.Unfiled, hostThing(check.HostListText(added), site.Name))
		}
	}
	for _, pool := range x.Pools {
		list("pool " + pool.Name)
	}
	for _, image := range x.Images {
		list("image " + image.Name)
	}
	for _, dataset := range x.Datasets {
		list("dataset " + dataset.Name)
	}
	for _, template := range x.Templates {
		list("template " + template.Name)
	}
	for _, community := range x.Communities {
		list("community " + community.Name)
		for _, who := range slices.Sorted(maps.Keys(community.Quotas)) {
			list(quotaThing(who, community.Name))
		}
		for _, contract := range community.Contracts {
			list("contract " + contract.Name)
		}
	}
	for _, role := range x.invited {
		list(role)
	}
	return nil
}
