package models

import (
	"cmp"
	"fmt"

	"github.com/shopspring/decimal"
)

// Size is an amount of each thing that a host has.
type Size struct {
	Cores  int   `json:"cores,omitempty"`
	Memory Bytes `json:"memory,omitempty"`
	GPUs   int   `gorm:"column:gpus" json:"gpus,omitempty"`
	// Bandwidth is a host's network, or the share of it that an instance has.
	Bandwidth Bandwidth `json:"bandwidth,omitempty"`
}

// Hardware is everything about a host but its name. Hosts of one site with the
// same hardware are interchangeable.
type Hardware struct {
	Size
	GPUModel string `gorm:"column:gpu_model"`
	CPUModel string `gorm:"column:cpu_model"`
	// Speed is a core's, where the federation's ordinary core has 1. Zero counts as 1.
	Speed float64
	// Fabric names a fast interconnect, such as infiniband.
	Fabric string
	Subnet string
	// NUMANodes share the cores equally. Zero counts as 1.
	NUMANodes int      `gorm:"column:numa_nodes"`
	Labels    []string `gorm:"serializer:json"` // sorted
}

// CoreSpeed is Speed, with its default.
func (h *Hardware) CoreSpeed() float64 { return cmp.Or(h.Speed, 1) }

// NodeCores is the cores of one NUMA node. Berth numbers a host's cores from zero, node by node.
func (h *Hardware) NodeCores() int { return h.Cores / max(1, h.NUMANodes) }

// MemoryCores is how many cores, beyond its own, an instance's share of the host's memory stands for.
func (h *Hardware) MemoryCores(instance Size) decimal.Decimal {
	// Most instances have none, and are spared the arithmetic.
	if float64(instance.Memory)*float64(h.Cores) <= float64(instance.Cores)*float64(h.Memory) {
		return decimal.Zero
	}
	share := decimal.NewFromInt(int64(instance.Memory)).Mul(decimal.NewFromInt(int64(h.Cores))).Div(decimal.NewFromInt(int64(h.Memory)))
	return share.Sub(decimal.NewFromInt(int64(instance.Cores)))
}

// FillsByCores reports whether instances of a size would fit on the host wherever it has a core free, as long as its memory is used evenly.
func (h *Hardware) FillsByCores(instance Size) bool {
	return instance.Cores == 1 && instance.GPUs == 0 && instance.Memory*Bytes(h.Cores) <= h.Memory
}

// Performance words what is known of the hardware beyond its size and models.
func (h *Hardware) Performance() (words []string) {
	say := func(known bool, format string, value any) {
		if known {
			words = append(words, fmt.Sprintf(format, value))
		}
	}
	say(h.Speed != 0, "speed %g", h.Speed)
	say(h.NUMANodes > 1, "%d NUMA nodes", h.NUMANodes)
	say(h.Bandwidth != 0, "%s network", h.Bandwidth)
	say(h.Fabric != "", "%s fabric", h.Fabric)
	say(h.Subnet != "", "subnet %s", h.Subnet)
	return words
}

// Host is a machine.
type Host struct {
	ID     ID
	SiteID ID
	Name   string
	Hardware
	// Settings come from the federation file, or from the site itself.
	Settings HostSettings `gorm:"serializer:json"`
	// Retired hosts take no bookings, and are kept so that past ones can name them.
	Retired bool
	// Node is filled in for an inventory's hosts.
	Node Node `gorm:"-" json:"-"`
}

// HostSettings hold what a driver needs to know of one host.
type HostSettings struct {
	// URI is where a libvirt host is reached.
	URI string `json:"uri,omitempty"`
	// GPUAddresses are the PCI devices that can be passed through, such as 0000:3b:00.0.
	GPUAddresses []string `json:"gpu_addresses,omitempty"`
	// FabricAddress is likewise the card, or one of its virtual functions, through which a guest gets the host's fabric.
	FabricAddress string `json:"fabric_address,omitempty"`
}
