package sites

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
)

// hostColumns are named as the keys of the federation file.
func hostColumns() []sheet.Column {
	return []sheet.Column{
		{Name: "name", Required: true, Also: []string{"names", "host", "hostname", "hostnames", "node", "nodename", "nodelist"}},
		{Name: "cores", Kind: sheet.Number, Required: true, Also: []string{"vcpus", "vcpu", "cpus", "ncpus", "cpu cores", "total cores", "core count", "cputot"}},
		{Name: "memory", Kind: sheet.Quantity, Required: true, Also: []string{"ram", "mem", "real memory", "total memory"}},
		{Name: "gpus", Kind: sheet.Number},
		{Name: "gpu_model"},
		{Name: "cpu_model"},
		{Name: "speed", Kind: sheet.Number},
		{Name: "network", Kind: sheet.Quantity},
		{Name: "fabric"},
		{Name: "subnet"},
		{Name: "numa_nodes", Kind: sheet.Number},
		{Name: "labels"},
	}
}

func hardwareCells(h models.Hardware) sheet.Cells {
	spec := HostsSpecOf(h)
	return sheet.Cells{
		"cores": spec.Cores, "memory": spec.Memory, "gpus": spec.GPUs, "gpu_model": spec.GPUModel, "cpu_model": spec.CPUModel, "speed": spec.Speed,
		"network": spec.Network, "fabric": spec.Fabric, "subnet": spec.Subnet, "numa_nodes": spec.NUMANodes, "labels": strings.Join(spec.Labels, " "),
	}
}

func hostsSpecIn(c sheet.Cells) HostsSpec {
	return HostsSpec{
		Cores: c["cores"], Memory: c["memory"], GPUs: c["gpus"], GPUModel: c["gpu_model"], CPUModel: c["cpu_model"], Speed: c["speed"],
		Network: c["network"], Fabric: c["fabric"], Subnet: c["subnet"], NUMANodes: c["numa_nodes"], Labels: []string{c["labels"]},
	}
}

// ExportHosts gives a site's hosts by name, as ImportHosts reads them.
func (s *Service) ExportHosts(ctx context.Context, actor models.Actor, siteName string) (*sheet.Table, error) {
	site, err := s.Operated(ctx, actor, siteName)
	if err != nil {
		return nil, err
	}
	hosts, err := s.store.HostsAt(ctx, site.ID)
	slices.SortFunc(hosts, func(a, b models.Host) int { return strings.Compare(a.Name, b.Name) })
	hosts = slices.DeleteFunc(hosts, func(h models.Host) bool { return h.Retired })
	table := sheet.OfCells(sheet.Names(hostColumns()), hosts, func(host *models.Host) sheet.Cells {
		cells := hardwareCells(host.Hardware)
		cells["name"] = host.Name
		return cells
	})
	return table, err
}
