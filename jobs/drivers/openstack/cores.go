package openstack

import (
	"context"

	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/hypervisors"
	"github.com/gophercloud/gophercloud/v2/openstack/placement/v1/resourceproviders"

	"github.com/berth-portal/berth/models"
)

// hostResources is what Placement has of a host, less what the host reserves.
type hostResources struct {
	// shared and dedicated are the inventories VCPU and PCPU. A server takes all its cores from one of them.
	shared, dedicated int
	memory            models.Bytes
	cpuModel          string
	numaNodes         int
}

// resources gives those of the wanted hosts, by name.
func (c *cloud) resources(ctx context.Context, wanted func(host string) bool) (map[string]hostResources, error) {
	placement, err := openstack.NewPlacementV1(c.provider, c.endpoints)
	if err != nil {
		return nil, failed("find Placement", err)
	}
	list, err := all(ctx, hypervisors.List(c.nova, nil), hypervisors.ExtractHypervisors)
	if err != nil {
		return nil, failed("list hypervisors", err)
	}
	stocks := map[string]hostResources{}
	for _, h := range list {
		// Ironic's nodes share one service host, by which they cannot be asked for.
		if h.HypervisorType == "ironic" || !wanted(h.Service.Host) {
			continue
		}
		found, err := resourceproviders.GetInventories(ctx, placement, h.ID).Extract()
		if err != nil {
			return nil, failed("read the inventory of "+h.Service.Host, err)
		}
		usable := func(class string) int { return found.Inventories[class].Total - found.Inventories[class].Reserved }
		stocks[h.Service.Host] = hostResources{
			shared: usable("VCPU"), dedicated: usable("PCPU"), memory: models.Bytes(usable("MEMORY_MB")) * models.MiB,
			cpuModel: h.CPUInfo.Model, numaNodes: h.CPUInfo.Topology.Cells,
		}
	}
	return stocks, nil
}

// fitTo gives a flavour dedicated cores where the host has too few shared ones for it. Nova then
// keeps it to one NUMA node unless told how many, and wants the same cores and memory in each.
func (f flavour) fitTo(host hostResources) flavour {
	if f.numaNodes > 0 || f.Cores <= host.shared || f.Cores > host.dedicated {
		return f
	}
	nodes := max(1, host.numaNodes)
	f.numaNodes = min(nodes, f.Cores, max(sharesOf(f.Cores, host.dedicated, nodes), sharesOf(int(f.Memory), int(host.memory), nodes)))
	if f.numaNodes > 1 {
		// A host's nodes have nearly the same memory, and Nova does not tell how nearly.
		f.Memory = min(f.Memory, host.memory-host.memory/32)
	}
	f.Cores -= f.Cores % f.numaNodes
	f.Memory -= f.Memory % (models.Bytes(f.numaNodes) * models.MiB)
	return f
}

// sharesOf counts how many equal shares of a whole it takes to hold an amount.
func sharesOf(amount, whole, shares int) int { return (amount*shares + whole - 1) / max(1, whole) }
