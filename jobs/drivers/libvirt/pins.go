package libvirt

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/scheduler/site"
)

// pin gives a dedicated guest its cores and their nodes' memory, and a shared one the cores that are left.
func pin(domain *libvirtxml.Domain, slot site.Slot, actual hardware, neighbours []*guest) error {
	domain.CPUTune, domain.NUMATune = nil, nil
	if len(slot.Pins) == 0 {
		if free := sharedCPUs(actual, neighbours); len(free) < len(actual.cpus) {
			domain.CPUTune = tuning(slices.Repeat([]string{setOf(free)}, slot.Cores), setOf(free))
		}
		return nil
	}
	cpus, err := actual.cpusOf(slot.Host.Hardware, slot.Pins)
	if err != nil {
		return err
	}
	var each []string
	var ids, nodes []int
	for _, c := range cpus {
		each, ids, nodes = append(each, strconv.Itoa(c.id)), append(ids, c.id), append(nodes, c.node)
	}
	domain.CPUTune = tuning(each, setOf(ids))
	domain.NUMATune = &libvirtxml.DomainNUMATune{Memory: &libvirtxml.DomainNUMATuneMemory{Mode: "strict", Nodeset: setOf(nodes)}}
	return nil
}

func tuning(vcpus []string, emulator string) *libvirtxml.DomainCPUTune {
	tune := &libvirtxml.DomainCPUTune{EmulatorPin: &libvirtxml.DomainCPUTuneEmulatorPin{CPUSet: emulator}}
	for vcpu, set := range vcpus {
		tune.VCPUPin = append(tune.VCPUPin, libvirtxml.DomainCPUTuneVCPUPin{VCPU: uint(vcpu), CPUSet: set})
	}
	return tune
}

// setOf writes numbers as libvirt does: "0-2,5".
func setOf(numbers []int) string {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	var runs []string
	for first, i := 0, 0; i < len(numbers); i++ {
		if i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			continue
		}
		run := strconv.Itoa(numbers[first])
		if i > first {
			run += "-" + strconv.Itoa(numbers[i])
		}
		runs, first = append(runs, run), i+1
	}
	return strings.Join(runs, ",")
}

// sharedCPUs are those that no dedicated guest has. If there are none, a shared guest must still run somewhere.
func sharedCPUs(actual hardware, guests []*guest) []int {
	taken := map[string]bool{}
	for _, g := range guests {
		if g.tag.Dedicated && g.definition.CPUTune != nil {
			for _, pin := range g.definition.CPUTune.VCPUPin {
				taken[pin.CPUSet] = true
			}
		}
	}
	var all, free []int
	for _, c := range actual.cpus {
		all = append(all, c.id)
		if !taken[strconv.Itoa(c.id)] {
			free = append(free, c.id)
		}
	}
	if free == nil {
		return all
	}
	return free
}

// repin moves the site's shared guests off the cores of dedicated ones, and back onto those that have come free.
func (h *host) repin() error {
	actual, err := h.hardware()
	if err != nil {
		return err
	}
	guests, err := h.guests()
	free := sharedCPUs(actual, guests)
	for _, g := range guests {
		tune := g.definition.CPUTune
		unpinned := tune == nil || tune.EmulatorPin == nil
		asWanted := unpinned && len(free) == len(actual.cpus) || !unpinned && tune.EmulatorPin.CPUSet == setOf(free)
		if g.tag.Mark == h.site.Mark && g.tag.UID != "" && !g.tag.Dedicated && !asWanted {
			err = errors.Join(err, except(g.confine(free), virt.ErrNoDomain, virt.ErrOperationInvalid))
		}
	}
	return err
}

// confine passes over a guest that is migrating, which would not answer. It is seen to where it arrives.
func (g *guest) confine(cpus []int) error {
	if busy, err := g.busy(); busy || err != nil {
		return err
	}
	mask := make([]byte, slices.Max(cpus)/8+1)
	for _, id := range cpus {
		mask[id/8] |= 1 << (id % 8)
	}
	for vcpu := range uint32(g.definition.VCPU.Value) {
		if err := g.host.DomainPinVcpuFlags(g.Domain, vcpu, mask, uint32(g.impact())); err != nil {
			return err
		}
	}
	// This comes last, because it is what says that the rest was done.
	return g.host.DomainPinEmulator(g.Domain, mask, g.impact())
}
