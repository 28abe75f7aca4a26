package quote

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// offerStands is how long an offer that waits for a transfer can still be taken.
const offerStands = models.Minute

func checkDatasets(invalid *models.Invalid, field string, names []string) {
	switch {
	case len(names) > models.MaxDatasets:
		invalid.Add(field, "a part reads at most %d datasets", models.MaxDatasets)
	case len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names):
		invalid.Add(field, "name each dataset once")
	default:
		for _, name := range names {
			CheckName(invalid, field, name)
		}
	}
}

// admitDatasets refuses those that the community does not know of, or may not read.
func (g gate) admitDatasets(invalid *models.Invalid) {
	inv := g.snapshot.Inventory
	for i, part := range g.Parts {
		for _, name := range part.Datasets {
			field := fmt.Sprintf("parts[%d].datasets", i)
			switch dataset := inv.DatasetNamed(name); {
			case dataset == nil:
				invalid.Add(field, "there is no dataset %.80q; %s", name, datasetsOf(inv, g.community.Name))
			case !dataset.OpenTo(g.community.Name) && dataset.Owner != "":
				invalid.Add(field, "%s may not read %s; ask an admin of %s, which owns it", g.community.Name, name, dataset.Owner)
			case !dataset.OpenTo(g.community.Name):
				invalid.Add(field, "%s may not read %s; ask an operator", g.community.Name, name)
			}
		}
	}
}

func datasetsOf(inv *models.Inventory, community string) string {
	var names []string
	for _, dataset := range inv.Datasets {
		if dataset.OpenTo(community) {
			names = append(names, dataset.Name)
		}
	}
	if names == nil {
		return "ask an operator to add it to the catalogue"
	}
	return fmt.Sprintf("use one of %.300s", strings.Join(names, ", "))
}

// outOfReach says why a part's datasets keep it from a site, if they do.
func (g gate) outOfReach(part models.Part, site *models.Site) string {
	inv, space := g.snapshot.Inventory, site.Settings.Data.Space
	for _, name := range part.Datasets {
		dataset := inv.DatasetNamed(name)
		switch {
		case dataset == nil:
		case dataset.Rules.Forbids(site.Name):
			return fmt.Sprintf("%s may not be read at %s; choose another site", name, site.Name)
		case g.contract.Data.Forbids(site.Name):
			return fmt.Sprintf("%s forbids reading datasets at %s; choose another site or contract", g.contract.Name, site.Name)
		case dataset.ReplicaAt(site.Name) != nil:
			if site.Settings.Libvirt.ShareData && dataset.ReplicaAt(site.Name).Found == models.NoFolder {
				return fmt.Sprintf("the machines of %s can mount only a folder, and its hosts find none at its replica of %s; choose another site, or ask its operators to put the data in a folder", site.Name, name)
			}
		case !site.Stages():
			return fmt.Sprintf("%s has no replica of %s, and no command to fetch one; %s", site.Name, name, whereIs(dataset))
		case plan.Routes(inv, dataset, site, g.community.Name) == nil:
			return fmt.Sprintf("no link that %s may use joins %s to a replica of %s; %s", g.community.Name, site.Name, name, whereIs(dataset))
		case dataset.Size > space:
			return fmt.Sprintf("%s has %s for staged copies, which is too little for this part's; %s", site.Name, site.Settings.Data.Space.Rounded(), whereIs(dataset))
		default:
			space -= dataset.Size
		}
	}
	return ""
}

func whereIs(dataset *models.Dataset) string {
	var sites []string
	for _, replica := range dataset.Replicas {
		sites = append(sites, replica.Site)
	}
	return fmt.Sprintf("%s is at %.300s", dataset.Name, strings.Join(sites, ", "))
}

func (g gate) dataTerms() plan.DataTerms {
	return plan.DataTerms{Community: g.community.Name, Erase: g.contract.Data.Erase, Leeway: g.putOff}
}

func reads(part models.Part) bool { return len(part.Datasets) > 0 }
