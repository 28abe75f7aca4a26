package openstack

import (
	"context"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/hypervisors"
	"github.com/gophercloud/gophercloud/v2/openstack/placement/v1/resourceproviders"

	"github.com/berth-portal/berth/models"
)

// Discover takes sizes from Placement, less what each host reserves, since a server that is given a whole host must fit.
func (d *Driver) Discover(ctx context.Context, s models.Site, _ []models.Host) (hosts []models.Host, err error) {
	c, err := d.connect(ctx, s)
	if err != nil {
		return nil, err
	}
	placement, err := openstack.NewPlacementV1(c.provider, c.endpoints)
	if err != nil {
		return nil, failed("find Placement", err)
	}
	list, err := all(ctx, hypervisors.List(c.nova, nil), hypervisors.ExtractHypervisors)
	if err != nil {
		return nil, failed("list hypervisors", err)
	}
	for _, h := range list {
		if h.HypervisorType == "ironic" {
			continue // Its nodes share one service host, by which they cannot be asked for.
		}
		stock, err := resourceproviders.GetInventories(ctx, placement, h.ID).Extract()
		if err != nil {
			return nil, failed("read the inventory of "+h.Service.Host, err)
		}
		usable := func(class string) int { return stock.Inventories[class].Total - stock.Inventories[class].Reserved }
		hosts = append(hosts, models.Host{Name: h.Service.Host, Hardware: models.Hardware{
			Size:     models.Size{Cores: max(usable("VCPU"), usable("PCPU")), Memory: models.Bytes(usable("MEMORY_MB")) * models.MiB},
			CPUModel: h.CPUInfo.Model, NUMANodes: h.CPUInfo.Topology.Cells,
		}})
	}
	slices.SortFunc(hosts, func(a, b models.Host) int { return strings.Compare(a.Name, b.Name) })
	return hosts, nil
}
