package openstack

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Discover gives each host the size of the largest server that it can take, since one that is given a whole host must fit.
func (d *Driver) Discover(ctx context.Context, s models.Site, _ []models.Host) (hosts []models.Host, err error) {
	c, err := d.connect(ctx, s)
	if err != nil {
		return nil, err
	}
	stocks, err := c.resources(ctx, func(string) bool { return true })
	for _, name := range slices.Sorted(maps.Keys(stocks)) {
		stock := stocks[name]
		hosts = append(hosts, models.Host{Name: name, Hardware: models.Hardware{
			Size:     models.Size{Cores: max(stock.shared, stock.dedicated), Memory: stock.memory},
			CPUModel: stock.cpuModel, NUMANodes: stock.numaNodes,
		}})
	}
	return hosts, err
}
