package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

func placeholderName(work site.Work) string { return fmt.Sprintf("held-%d", work.Placeholder) }

// Claim looks before it submits, so that a job that waits costs one command each time.
func (Driver) Claim(ctx context.Context, work site.Work, ask site.Ask) (site.Claimed, error) {
	found, err := lookAtJobs(ctx, work, "observe")
	if _, listed := found.placeholder(work); err == nil && !listed && found.files[placeholderName(work)+".job"] == "" {
		if work.Site.Halted() {
			return site.Claimed{}, nil
		}
		if err = submitPlaceholder(ctx, work, ask); err == nil {
			found, err = lookAtJobs(ctx, work, "observe")
		}
	}
	if errors.As(err, new(accountRefusal)) {
		seen, err := observeRefused(ctx, work, err)
		return site.Claimed{Failure: seen.Failure}, err
	}
	if err != nil {
		return site.Claimed{}, err
	}
	return found.claimed(work)
}

func submitPlaceholder(ctx context.Context, work site.Work, ask site.Ask) error {
	nodes, err := nodesAt(ctx, work.Site)
	if err != nil {
		return err
	}
	partitions, err := partitionsAt(ctx, work.Site)
	if err != nil {
		return err
	}
	interpreter, rest, _ := strings.Cut(placeholderRuntime, "\n")
	script := fmt.Sprintf("%s\nberth_patience=%d\n%s", interpreter, int64(ask.Patience), rest)
	options := placeholderOptions(work, ask, nodes, partitions)
	_, err = runHelper(ctx, work, "start", fmt.Sprintf("%s %d now %s\n%s", placeholderName(work), len(script), strings.Join(options, " "), script))
	return err
}

// placeholderOptions leave the choice to Slurm, among the hosts that may be had: sbatch has no way to say that but to exclude the rest.
func placeholderOptions(work site.Work, ask site.Ask, nodes []site.Node, partitions []site.Partition) []string {
	part, tasks := ask.Part, ask.Part.Hosts+ask.Part.Instances
	slots, roomOn := make([]site.Slot, len(ask.Among)), map[string]int{}
	for i, host := range ask.Among {
		slots[i] = (site.Slot{Host: host, Size: part.Size})
		if part.WholeHosts() > 0 {
			slots[i].Size, slots[i].Whole = host.Size, true
		}
		roomOn[host.Name] = max(1, host.Cores/max(1, slots[i].Cores))
	}
	var excluded []string
	roomIn := map[string]int{}
	for _, node := range nodes {
		if roomOn[node.Name] == 0 {
			excluded = append(excluded, node.Name)
		}
		for _, name := range node.Partitions {
			roomIn[name] += roomOn[node.Name]
		}
	}
	partition := partitionFor(work, ask.Length, partitions, func(name string) bool { return roomIn[name] >= tasks })
	limit := max(ask.Length, min(ask.Length+ask.Slack, cmp.Or(partition.MaxTime, 2*models.MaxDuration)))
	options := []string{fmt.Sprintf("--ntasks=%d", tasks), fmt.Sprintf("--time=%d", minutes(limit))}
	if minutes(limit) > minutes(ask.Length) {
		options = append(options, fmt.Sprintf("--time-min=%d", minutes(ask.Length)))
	}
	if part.WholeHosts() > 0 {
		options = append(options, fmt.Sprintf("--nodes=%d", tasks), "--ntasks-per-node=1")
	}
	if excluded != nil {
		options = append(options, "--exclude="+site.CompressNodes(excluded))
	}
	if ask.Licences != nil {
		options = append(options, "--licenses="+models.LicenceList(ask.Licences))
	}
	return slices.Concat(options, sizeOptions(slots, tasks), memberOptions(work, partition.Name))
}

// partitionFor gives the tier's, or else a lent one with room: one that allows the length if any does, and the default if it can.
func partitionFor(work site.Work, length models.Seconds, partitions []site.Partition, hasRoom func(name string) bool) (found site.Partition) {
	settings, best := work.Site.Settings.Slurm, 0
	for _, p := range partitions {
		if p.Name == settings.Jobs.Tiers[work.Member.Tier].Partition {
			return p
		}
		merit := 1
		if p.Default {
			merit++
		}
		if p.MaxTime == 0 || p.MaxTime >= length {
			merit += 2
		}
		if merit > best && settings.Lends([]string{p.Name}) && hasRoom(p.Name) {
			found, best = p, merit
		}
	}
	// With none, Slurm is left to refuse it, but not to put it where nothing is lent.
	if found.Name == "" && settings.Partitions != nil {
		found.Name = settings.Partitions[0]
	}
	return found
}

func minutes(length models.Seconds) int64 {
	return int64(max(1, (length+models.Minute-1)/models.Minute))
}

func (f partJobs) placeholder(work site.Work) (job launchJob, listed bool) {
	for _, other := range f.jobs {
		if other.launch == placeholderName(work) && (!listed || !job.live()) {
			job, listed = other, true
		}
	}
	return job, listed
}

func (f partJobs) claimed(work site.Work) (c site.Claimed, err error) {
	var p models.Process
	record := f.files[placeholderName(work)+".job"]
	readRecord(&p, record)
	job, listed := f.placeholder(work)
	c.Job = cmp.Or(job.id, p.Job)
	switch {
	case p.Trouble != "":
		c.Failure = p.Trouble
	case f.tooLong():
		c.Failure = fmt.Sprintf("it is longer than %s lets a job run (its partition's MaxTime); ask for less time", work.Site.Name)
	case !listed:
		c.Gone = "its job was ended at the site, which no longer says why"
	case job.state == "FAILED":
		c.Failure = "its job was killed, or its node cannot write to the member's home"
	case !job.live():
		c.Gone, c.Cancelled = cmp.Or(lostStates[job.state], "its job waited for Berth in vain"), job.state == "CANCELLED"
	case job.state == "RUNNING":
		c.Until = cmp.Or(job.end, models.Forever)
		c.Tasks, err = tasksOn(job.nodes, recorded(record, "tasks"))
	case job.reason != "None":
		c.Why, c.Expected = job.reason, job.start
	}
	return c, err
}

// As in 2(x3), which is two tasks on each of three nodes.
var taskRun = regexp.MustCompile(`^([1-9]\d{0,5})(?:\(x(\d{1,6})\))?$`)

// tasksOn gives none until the job has said how its tasks are spread, which also shows that it can reach its files.
func tasksOn(nodeList, counts string) (map[string]int, error) {
	nodes, err := readNodeList(nodeList)
	if err != nil || counts == "" {
		return nil, err
	}
	tasks := map[string]int{}
	for run := range strings.SplitSeq(counts, ",") {
		found := taskRun.FindStringSubmatch(run)
		if found == nil {
			return nil, fmt.Errorf("the job has %.100q for its tasks on each node", counts)
		}
		each, _ := strconv.Atoi(found[1])
		times, _ := strconv.Atoi(cmp.Or(found[2], "1"))
		times = min(times, len(nodes))
		for _, node := range nodes[:times] {
			tasks[node] = each
		}
		nodes = nodes[times:]
	}
	return tasks, nil
}

// recorded gives the rest of the last line of a record that begins with a word.
func recorded(record, word string) (rest string) {
	for line := range strings.Lines(record) {
		if after, found := strings.CutPrefix(line, word+" "); found && strings.HasSuffix(after, "\n") {
			rest = strings.TrimSpace(after)
		}
	}
	return rest
}
