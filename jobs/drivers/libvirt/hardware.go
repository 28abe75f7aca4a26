package libvirt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/models"
)

// hardware is what a host really has.
type hardware struct {
	cpuModel string
	memory   models.Bytes
	// cpus go node by node, with the threads of a core side by side.
	cpus  []cpu
	nodes int
	// domainTypes are those in which it can run guests of its own architecture.
	domainTypes []string
}

type cpu struct{ id, node, socket, core int }

func (h *host) hardware() (hardware, error) {
	var capabilities libvirtxml.Caps
	if err := decode(&capabilities)(h.ConnectGetCapabilities()); err != nil {
		return hardware{}, err
	}
	return hardwareOf(capabilities)
}

func hardwareOf(capabilities libvirtxml.Caps) (hardware, error) {
	described := capabilities.Host
	if described.CPU == nil || described.NUMA == nil || described.NUMA.Cells == nil {
		return hardware{}, errors.New("libvirt does not describe the host's processors")
	}
	actual := hardware{cpuModel: described.CPU.Model}
	for _, cell := range described.NUMA.Cells.Cells {
		actual.addNode(cell)
	}
	slices.SortFunc(actual.cpus, func(a, b cpu) int { return cmp.Or(a.node-b.node, a.socket-b.socket, a.core-b.core, a.id-b.id) })
	for _, guest := range capabilities.Guests {
		if guest.Arch.Name == described.CPU.Arch {
			for _, domain := range guest.Arch.Domains {
				actual.domainTypes = append(actual.domainTypes, domain.Type)
			}
		}
	}
	return actual, nil
}

func (h *hardware) addNode(cell libvirtxml.CapsHostNUMACell) {
	if cell.Memory != nil {
		h.memory += models.Bytes(cell.Memory.Size) * models.KiB
	}
	if cell.CPUS == nil || len(cell.CPUS.CPUs) == 0 {
		return
	}
	h.nodes++
	for _, c := range cell.CPUS.CPUs {
		// One that is offline has no place.
		if c.SocketID != nil && c.CoreID != nil {
			h.cpus = append(h.cpus, cpu{c.ID, cell.ID, *c.SocketID, *c.CoreID})
		}
	}
}

// guestMemory is what is left once the host has enough to run on.
func (h *hardware) guestMemory() models.Bytes {
	return h.memory - min(h.memory/2, max(models.GiB, h.memory/32))
}

// cpusOf maps Berth's numbers to real CPUs. A host may be declared with fewer cores than it has, and each
// of its nodes then gives its first ones. If its nodes are not declared as they are, they are counted through.
func (h *hardware) cpusOf(declared models.Hardware, pins []int) (cpus []cpu, err error) {
	var nodes [][]cpu
	for i, c := range h.cpus {
		if i == 0 || c.node != h.cpus[i-1].node {
			nodes = append(nodes, nil)
		}
		nodes[len(nodes)-1] = append(nodes[len(nodes)-1], c)
	}
	each := max(1, declared.NodeCores())
	if declared.NUMANodes != len(nodes) {
		nodes, each = [][]cpu{h.cpus}, max(1, declared.Cores)
	}
	for _, pin := range pins {
		if pin/each >= len(nodes) || pin%each >= len(nodes[pin/each]) {
			return nil, fmt.Errorf("there is no core %d to pin: the host has %d, fewer than the federation file says", pin, len(h.cpus))
		}
		cpus = append(cpus, nodes[pin/each][pin%each])
	}
	return cpus, nil
}
