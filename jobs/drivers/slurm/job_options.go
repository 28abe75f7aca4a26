package slurm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// jobOptions ask sbatch for a task in each of a launch's slots.
func jobOptions(work site.Work, launch models.Launch) []string {
	slots := slices.DeleteFunc(slices.Clone(work.Slots), func(s site.Slot) bool {
		return s.Rank != launch.Rank && !slices.Contains(launch.Ranks, s.Rank)
	})
	options := slices.Concat(placeOptions(slots), sizeOptions(work, slots, len(slots), slots[0].Partition), memberOptions(work, slots[0].Partition))
	if slots[0].Reservation != "" {
		options = append(options, "--reservation="+slots[0].Reservation)
	}
	return options
}

// memberOptions give the contract's account and the tier's place in the queue. The partition serves if the tier names none.
func memberOptions(work site.Work, partition string) (options []string) {
	tier := work.Site.Settings.Slurm.Jobs.Tiers[work.Member.Tier]
	for _, option := range [][2]string{
		{"account", work.Member.Account}, {"partition", cmp.Or(tier.Partition, partition)}, {"qos", cmp.Or(work.Member.QOS, tier.QOS)},
	} {
		if option[1] != "" {
			options = append(options, "--"+option[0]+"="+option[1])
		}
	}
	if tier.Nice != 0 {
		options = append(options, fmt.Sprintf("--nice=%d", tier.Nice))
	}
	return options
}

// placeOptions cannot say that some nodes have more tasks than others: sbatch ignores an arbitrary distribution.
// There, the reservation's cores decide.
func placeOptions(slots []site.Slot) []string {
	tasksOn := map[string]int{}
	for _, slot := range slots {
		tasksOn[slot.Host.Name]++
	}
	nodes := slices.Sorted(maps.Keys(tasksOn))
	options := []string{"--nodelist=" + strings.Join(nodes, ","), fmt.Sprintf("--nodes=%d", len(nodes)), fmt.Sprintf("--ntasks=%d", len(slots))}
	if counts := slices.Compact(slices.Sorted(maps.Values(tasksOn))); len(counts) == 1 {
		options = append(options, fmt.Sprintf("--ntasks-per-node=%d", counts[0]))
	}
	return options
}

// sizeOptions go by the least of the slots, which differ only where they are whole hosts. Slurm counts each thread as a CPU.
// They always name the memory where that is counted, since a job that names none may be given all of its node's.
func sizeOptions(work site.Work, slots []site.Slot, tasks int, partition string) []string {
	first := slots[0]
	cpus, gpus, memory := first.Host.Node.CPUs(max(1, first.Cores)), first.GPUs, first.Host.Node.MemoryOf(first.Size)
	for _, slot := range slots {
		cpus, gpus, memory = min(cpus, slot.Host.Node.CPUs(max(1, slot.Cores))), min(gpus, slot.GPUs), min(memory, slot.Host.Node.MemoryOf(slot.Size))
	}
	options := []string{fmt.Sprintf("--cpus-per-task=%d", cpus)}
	switch {
	case first.Whole && first.Cores == first.Host.Cores:
		options = append(options, "--exclusive", "--mem="+wholeMemory(work, partition, cpus, memory))
	case memory > 0:
		options = append(options, fmt.Sprintf("--mem-per-cpu=%dM", max(1, int(memory/models.MiB)/cpus)))
	}
	switch {
	case gpus > 0 && (tasks == 1 || first.PerGPU > 0):
		options = append(options, "--gres="+first.Host.Node.Gres(gpus, first.PerGPU))
	case gpus > 0:
		options = append(options, fmt.Sprintf("--gpus-per-task=%d", gpus))
	}
	return options
}

// wholeMemory asks for all of a node's memory, unless the partition gives a job less.
func wholeMemory(work site.Work, partition string, cpus int, memory models.Bytes) string {
	rules := work.Site.Rules
	if rules == nil {
		return "0"
	}
	most := rules.MemoryIn(rules.Partition(partition)).Most(cpus)
	if most == 0 {
		return "0"
	}
	return fmt.Sprintf("%dM", min(most, cmp.Or(memory, most))/models.MiB)
}
