package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// handOver is the helper's input for work that runs in a placeholder. A part's only launch becomes the job itself. Several are its steps.
func handOver(work site.Work) string {
	var input strings.Builder
	fmt.Fprintf(&input, "%s 0 keep\n", placeholderName(work))
	for _, launch := range work.Launches {
		call := command{"berth_here", batchScript(launch)}
		if !isWholeJob(work, launch) {
			call = slices.Concat(command{"berth_step", call[1]}, stepOptions(work, launch))
		}
		text := call.String()
		if launch.Stop {
			fmt.Fprintf(&input, "%s 0 drop\n", launchName(launch))
		} else if launch.Script != "" {
			fmt.Fprintf(&input, "%s %d within\n%s", launchName(launch), len(text), text)
		}
	}
	return input.String()
}

func isWholeJob(work site.Work, launch models.Launch) bool {
	return len(work.Launches) == 1 && launch.Rank == 0
}

// stepOptions take one slot's share of the job. Its cores and memory for each task are the job's own.
func stepOptions(work site.Work, launch models.Launch) []string {
	slot := work.Slots[slices.IndexFunc(work.Slots, func(s site.Slot) bool { return s.Rank == launch.Rank })]
	options := []string{"--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--nodelist=" + slot.Host.Name}
	if slot.Whole {
		return append(options, "--whole")
	}
	options = append(options, "--exact", fmt.Sprintf("--cpus-per-task=%d", slot.Host.Node.CPUs(max(1, slot.Cores))))
	if slot.Host.Node.MemoryOf(slot.Size) == 0 {
		options = append(options, "--mem=0") // Otherwise the first step would have all of the job's, and the rest would wait.
	}
	return options
}

// within gives what was found as if each launch that is not over had a job of its own.
func (f partJobs) within(work site.Work) partJobs {
	job, listed := f.placeholder(work)
	f.jobs = slices.Clone(f.jobs)
	for _, launch := range work.Launches {
		job.launch = launchName(launch)
		record := f.files[job.launch+".job"]
		if over := strings.Contains("\n"+record, "\nover\n"); listed && record != "" && !over {
			f.jobs = append(f.jobs, job)
		}
	}
	return f
}

func (f partJobs) processesWithin(work site.Work, stopping bool) []models.Process {
	var own models.Process
	readRecord(&own, f.files[placeholderName(work)+".job"])
	processes := f.within(work).processes(work, stopping)
	for i := range processes {
		p := &processes[i]
		p.Job = cmp.Or(p.Job, own.Job)
		if slices.ContainsFunc(work.Launches, func(l models.Launch) bool { return l.Rank == p.Rank && l.Stop }) {
			p.Trouble = ""
		}
	}
	return processes
}

// observeWithin leaves the job's end alone, which only an operator of Slurm's could move. Stop ends it.
func observeWithin(work site.Work, found partJobs) models.Observation {
	job, listed := found.placeholder(work)
	live := listed && job.live()
	seen := models.Observation{Present: found.hasFolder || live, Processes: found.processesWithin(work, false)}
	seen.Preempted = job.state == "PREEMPTED"
	seen.Ready = found.kept && len(seen.Processes) == len(work.Launches)
	switch {
	case live && seen.Ready:
		seen.Calm = calm
	case live:
	case len(seen.Processes) == 0:
		seen.Failure = cmp.Or(lostStates[job.state], "its job was ended at the site")
	case listed:
		seen.EndedAt = job.end
	default:
		at, _ := strconv.ParseInt(recorded(found.files[launchName(work.Launches[0])+".job"], "ended"), 10, 64)
		seen.EndedAt = models.Time(at)
	}
	return seen
}

// stopHalted lets a placeholder that was never submitted, or is over, count as stopped at a site where nothing may be changed.
func stopHalted(ctx context.Context, work site.Work) (models.Observation, error) {
	found, err := lookAtJobs(ctx, work, "observe")
	if err != nil || found.anyLive() {
		return models.Observation{Present: true}, errors.Join(work.Site.Halt(), err)
	}
	return models.Observation{Processes: found.processesWithin(work, true)}, nil
}
