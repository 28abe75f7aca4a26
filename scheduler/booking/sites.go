package booking

import (
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/plan"
)

// openSites says where the parts that name no site may go, and checks the sites that are named.
func (g gate) openSites() (plan.Open, error) {
	inv := g.snapshot.Inventory
	runs, err := sitesFor(inv, g.Request)
	if err != nil {
		return func(models.Part, *models.Site) bool { return false }, err
	}
	open := func(part models.Part, site *models.Site) bool {
		// A local site only hands an image to an application.
		usesImage := part.Image == "" || site.Driver.Boots() || g.Application != ""
		return runs(site) && usesImage && g.barred(site.Name) == "" && g.unsuited(inv, part, site) == ""
	}
	var invalid models.Invalid
	for i, part := range g.Parts {
		sites := inv.Sites
		if named := inv.SiteNamed(part.Site); named != nil {
			sites = []models.Site{*named}
		}
		if len(sites) > 0 && !slices.ContainsFunc(sites, func(site models.Site) bool { return g.unsuited(inv, part, &site) == "" }) {
			invalid.Add(fmt.Sprintf("parts[%d].image", i), "%s", g.unsuited(inv, part, &sites[0]))
		}
	}
	return open, invalid.Err()
}

// sitesFor says where an application lets the parts go. It runs
// on the parts at sites that can run one, all through the same worker.
func sitesFor(inv *models.Inventory, req models.Request) (open func(*models.Site) bool, err error) {
	if req.Application == "" {
		return func(*models.Site) bool { return true }, nil
	}
	var workers []string
	anyOpen := false
	for _, part := range req.Parts {
		anyOpen = anyOpen || part.Site == ""
		if site := inv.SiteNamed(part.Site); site != nil && runsApplications(site) {
			workers = append(workers, site.Settings.Local.Worker)
		}
	}
	first := slices.IndexFunc(inv.Sites, func(site models.Site) bool { return runsApplications(&site) })
	switch workers = slices.Compact(workers); {
	case first < 0:
		return nil, models.InvalidField("application", "no site here runs applications; leave it out")
	case len(workers) > 1:
		return nil, models.InvalidField("application", "these sites run applications on different workers; book them separately")
	case len(workers) == 0 && !anyOpen:
		return nil, models.InvalidField("application", "it needs hosts at a site that runs applications, such as %s", inv.Sites[first].Name)
	case len(workers) == 0:
		workers = []string{inv.Sites[first].Settings.Local.Worker}
	}
	return func(site *models.Site) bool {
		return runsApplications(site) && site.Settings.Local.Worker == workers[0]
	}, nil
}

func runsApplications(site *models.Site) bool { return site.Driver == models.DriverLocal }
