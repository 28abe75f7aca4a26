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
		if _, err = sendPlaceholder(ctx, work, ask, "start"); err == nil {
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

// sendPlaceholder hands the job to the helper, to be submitted or only tested.
func sendPlaceholder(ctx context.Context, work site.Work, ask site.Ask, verb string) (string, error) {
	nodes, err := nodesAt(ctx, work.Site)
	if err != nil {
		return "", err
	}
	interpreter, rest, _ := strings.Cut(placeholderRuntime, "\n")
	script := fmt.Sprintf("%s\nberth_patience=%d\n%s", interpreter, int64(ask.Patience), rest)
	options := placeholderOptions(work, ask, nodes)
	return runHelper(ctx, work, verb, fmt.Sprintf("%s %d now %s\n%s", placeholderName(work), len(script), strings.Join(options, " "), script))
}

// placeholderOptions leave the choice to Slurm, among the hosts that may be had: sbatch has no way to say that but to exclude the rest.
func placeholderOptions(work site.Work, ask site.Ask, nodes []site.Node) []string {
	part, tasks := ask.Part, ask.Part.Hosts+ask.Part.Instances
	slots, among := make([]site.Slot, len(ask.Among)), map[string]bool{}
	for i, host := range ask.Among {
		slots[i] = site.Slot{Host: host, Size: part.Size}
		if part.WholeHosts() > 0 {
			slots[i].Size, slots[i].Whole = host.Size, true
		}
		among[host.Name] = true
	}
	var excluded []string
	for _, node := range nodes {
		if !among[node.Name] {
			excluded = append(excluded, node.Name)
		}
	}
	partition := ask.Partition
	// With none known, Slurm is left to refuse it, but not to put it where nothing is lent.
	if lent := work.Site.Settings.Slurm.Partitions; partition == "" && lent != nil {
		partition = lent[0]
	}
	limit := max(ask.Length, min(ask.Length+ask.Slack, cmp.Or(ask.Longest, 2*models.MaxDuration)))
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
	return slices.Concat(options, sizeOptions(work, slots, tasks, partition), memberOptions(work, partition))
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
	case tooManyJobs.MatchString(p.Trouble):
		c.Gone = "its login or its account has as many jobs submitted as Slurm allows"
	case p.Trouble != "":
		c.Failure = p.Trouble
	case f.hopeless(work) != "":
		c.Failure = f.hopeless(work)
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
