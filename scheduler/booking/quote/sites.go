package quote

import (
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// closedTo says why a part may not go to a site, and the part's field that is to blame, if it may not.
func (g gate) closedTo(part models.Part, site *models.Site) (field, why string) {
	if why := g.barred(site.Name); why != "" {
		return "site", why
	}
	if why := g.unsuited(g.snapshot.Inventory, part, site); why != "" {
		return "image", why
	}
	if field, why := deniedToGuests(g.snapshot.Inventory, part, site); why != "" {
		return field, why
	}
	if why := g.outOfReach(part, site); why != "" {
		return "datasets", why
	}
	if g.IsBlock() {
		return "site", g.unfitForBlock(site)
	}
	if part.Site != "" {
		return "", ""
	}
	switch {
	case g.within != nil && g.oneSite() && !g.within(site):
		return "site", site.Name + " has a queue of its own"
	case site.Claims() && site.Halted() && (g.changing == nil || g.changing.Queue == nil || g.changing.Queue.SiteID != site.ID):
		return "site", site.Halt().Error() + ", and cannot reserve; name it, to book there all the same"
	case g.IsSession():
		return "site", g.cannotJoin(site)
	case part.Image != "" && !site.Driver.Boots():
		return "image", site.Name + " only hands images to applications; name that site, or choose an application"
	}
	return "", ""
}

func (g gate) open(part models.Part, site *models.Site) bool {
	_, why := g.closedTo(part, site)
	return why == ""
}

// resolve gives the order to the planner, if each part has a site that may take it.
func (g gate) resolve() (plan.Demand, error) {
	inv := g.snapshot.Inventory
	var invalid models.Invalid
	for i, part := range g.Parts {
		sites := inv.Sites
		if named := inv.SiteNamed(part.Site); named != nil {
			sites = []models.Site{*named}
		}
		if len(sites) > 0 && !slices.ContainsFunc(sites, func(site models.Site) bool { return g.open(part, &site) }) {
			// Of several reasons, that of a site which could otherwise have served is the one to mend.
			telling := max(0, slices.IndexFunc(sites, func(s models.Site) bool {
				return (!g.IsSession() || s.Runs(g.Application)) && (part.Image == "") != s.Driver.Boots()
			}))
			field, why := g.closedTo(part, &sites[telling])
			invalid.Add(fmt.Sprintf("parts[%d].%s", i, field), "%s", why)
		}
	}
	if invalid != nil {
		return plan.Demand{}, invalid
	}
	demand, err := plan.Resolve(inv, g.Request, g.now, g.open)
	if err != nil {
		return demand, err
	}
	demand, err = g.narrow(demand)
	if g.recipe.Startup > 0 {
		demand = demand.WithStartup(g.startup)
	}
	return demand.WithData(g.dataTerms()), err
}
