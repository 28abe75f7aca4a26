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
	options := slices.Concat(placeOptions(slots), sizeOptions(slots, len(slots)), memberOptions(work, slots[0].Partition))
	if slots[0].Reservation != "" {
		options = append(options, "--reservation="+slots[0].Reservation)
	}
	return options
}

// memberOptions give the contract's account and the tier's place in the queue. The partition serves if the tier names none.
func memberOptions(work site.Work, partition string) (options []string) {
	jobs := work.Site.Settings.Slurm.Jobs
	tier := jobs.Tiers[work.Member.Tier]
	for _, option := range [][2]string{
		{"account", jobs.Accounts[work.Member.Contract]}, {"partition", cmp.Or(tier.Partition, partition)}, {"qos", tier.QOS},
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

// sizeOptions go by the least of the slots, which differ only where they are whole hosts.
func sizeOptions(slots []site.Slot, tasks int) []string {
	cores, gpus := slots[0].Cores, slots[0].GPUs
	for _, slot := range slots {
		cores, gpus = min(cores, slot.Cores), min(gpus, slot.GPUs)
	}
	options := []string{fmt.Sprintf("--cpus-per-task=%d", max(1, cores))}
	switch first := slots[0]; {
	case first.Whole && first.Cores == first.Host.Cores:
		options = append(options, "--exclusive", "--mem=0")
	case first.Memory > 0:
		options = append(options, fmt.Sprintf("--mem-per-cpu=%dM", max(1, int(first.Memory/models.MiB)/max(1, cores))))
	}
	switch {
	case gpus > 0 && tasks == 1:
		options = append(options, fmt.Sprintf("--gres=gpu:%d", gpus))
	case gpus > 0:
		options = append(options, fmt.Sprintf("--gpus-per-task=%d", gpus))
	}
	return options
}
