package slurm

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// lostStates are the ends of a job that are no result of its script's.
var lostStates = map[string]string{
	"CANCELLED":     "its job was cancelled at the site",
	"TIMEOUT":       "its job reached its time limit",
	"DEADLINE":      "its job reached its time limit",
	"NODE_FAIL":     "its node failed",
	"BOOT_FAIL":     "its node failed to boot",
	"PREEMPTED":     "the site preempted its job",
	"OUT_OF_MEMORY": "its job ran out of memory",
}

// launchJob is a job of Berth's, as squeue lists it.
type launchJob struct {
	id, launch, state, reason, nodes string
	exitCode, signal                 int
	start, end                       models.Time
}

func (j launchJob) live() bool {
	return j.state != "COMPLETED" && j.state != "FAILED" && lostStates[j.state] == ""
}

// partJobs is what the helper found of a part.
type partJobs struct {
	jobs      []launchJob
	hasFolder bool
	// kept says that the placeholder has been told that its nodes are wanted.
	kept bool
	// files has the end of each that is not empty, by name.
	files map[string]string
	// later has the launches whose jobs wait for their scripts.
	later map[string]bool
}

func (f partJobs) anyLive() bool { return slices.ContainsFunc(f.jobs, launchJob.live) }

// hopeless says why the part can never start, if it cannot. One that runs is not given up for a worker that was added to it.
func (f partJobs) hopeless(work site.Work) string {
	if slices.ContainsFunc(f.jobs, func(j launchJob) bool { return j.state == "RUNNING" }) {
		return ""
	}
	for _, job := range f.jobs {
		if why := neverStarts(work.Site, job.reason, work.Placeholder != 0); job.state == "PENDING" && why != "" {
			return why
		}
	}
	for _, launch := range work.Launches {
		var p models.Process
		readRecord(&p, f.files[launchName(launch)+".job"])
		if refusedForGood.MatchString(p.Trouble) {
			return p.Trouble
		}
	}
	return ""
}

func lookAtJobs(ctx context.Context, work site.Work, verb string) (partJobs, error) {
	var input strings.Builder
	if work.Placeholder != 0 {
		input.WriteString(placeholderName(work) + " 0\n")
	}
	for _, launch := range work.Launches {
		input.WriteString(launchName(launch) + " 0\n")
	}
	output, err := runHelper(ctx, work, verb, input.String())
	if err != nil {
		return partJobs{}, err
	}
	return readPartJobs(command{"berth-job", helperVersion, verb}, output)
}

func readPartJobs(c command, output string) (partJobs, error) {
	sections := strings.Split(output, "\n==> .//./")
	found := partJobs{files: map[string]string{}, later: map[string]bool{}}
	for line := range strings.Lines(sections[0]) {
		found.hasFolder = found.hasFolder || line == "folder\n"
		found.kept = found.kept || line == "kept\n"
		if launch, waits := strings.CutPrefix(line, "later "); waits {
			found.later[strings.TrimSpace(launch)] = true
		}
		if jobLine.MatchString(line) {
			job, err := readLaunchJob(line)
			if err != nil {
				return partJobs{}, unreadable(c, line, err)
			}
			found.jobs = append(found.jobs, job)
		}
	}
	for _, section := range sections[1:] {
		name, text, _ := strings.Cut(section, " <==\n")
		found.files[name] = text
	}
	return found, nil
}

// jobLine tells one from what a login host says.
var jobLine = regexp.MustCompile(`^\d+\|`)

func readLaunchJob(line string) (launchJob, error) {
	f := strings.Split(line, "|")
	if len(f) < 9 {
		return launchJob{}, fmt.Errorf("it has %d of 8 columns", len(f)-1)
	}
	job := launchJob{id: f[0], launch: f[1], state: f[2], reason: f[5], nodes: f[7]}
	// A job that waits may have no times.
	start, _ := readNumber(f[6])
	end, hasEnd := readNumber(f[4])
	job.start, job.end = models.Time(start), models.Time(end)
	if job.state == "RUNNING" && !hasEnd && f[4] != "NONE" {
		return job, fmt.Errorf("its end is %.60q, not Unix seconds", f[4])
	}
	var ok bool
	if job.exitCode, job.signal, ok = readExit(f[3]); !ok {
		return job, fmt.Errorf("its exit code is %.60q", f[3])
	}
	return job, nil
}

// readExit reads "code:signal", or the wait status that Slurm gives before 23.02.
func readExit(text string) (code, signal int, ok bool) {
	first, second, isPair := strings.Cut(text, ":")
	if code, ok = readNumber(first); !ok || !isPair {
		return code >> 8 & 0xff, code & 0x7f, ok
	}
	signal, ok = readNumber(second)
	return code, signal, ok
}

// processes has one for each launch that was begun. Once the files have gone there is nothing to add to what was last said.
func (f partJobs) processes(work site.Work, stopping bool) (processes []models.Process) {
	if !f.hasFolder && !f.anyLive() {
		return nil
	}
	hosts, jobs := map[int]string{}, map[string]launchJob{}
	for _, slot := range work.Slots {
		hosts[slot.Rank] = slot.Host.Name
	}
	// Of two jobs for one launch, the one that did not get the claim ends at once.
	for _, job := range f.jobs {
		if other, twice := jobs[job.launch]; !twice || !other.live() {
			jobs[job.launch] = job
		}
	}
	for _, launch := range work.Launches {
		name := launchName(launch)
		job, listed := jobs[name]
		record := f.files[name+".job"]
		if !listed && record == "" || f.later[name] {
			continue
		}
		p := models.Process{
			Rank: launch.Rank, Attempt: launch.Attempt, Host: hosts[launch.Rank], Output: f.files[name+".output"], Report: f.files[name+".report"],
		}
		readRecord(&p, record)
		if listed {
			job.describe(&p)
		} else if p.ExitCode == nil {
			p.Trouble = cmp.Or(p.Trouble, "its job was ended at the site, which no longer says why")
		}
		if (stopping || launch.Stop) && (job.state == "CANCELLED" || job.state == "TIMEOUT") {
			p.Trouble = ""
		}
		processes = append(processes, p)
	}
	return processes
}

// readRecord takes in what the helper and the job wrote down, which outlasts Slurm's memory.
func readRecord(p *models.Process, record string) {
	for line := range strings.Lines(record) {
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "job":
			p.Job = rest[:min(len(rest), 20)]
		case "refused":
			p.Trouble = "Slurm refused its job: " + strings.ReplaceAll(rest[:min(len(rest), 500)], "sbatch: error: ", "")
		case "exit":
			if code, err := strconv.Atoi(rest); err == nil {
				p.ExitCode, p.JobState = &code, "FAILED"
				if code == 0 {
					p.JobState = "COMPLETED"
				}
			}
		}
	}
}

func (j launchJob) describe(p *models.Process) {
	p.Job = j.id
	switch {
	case j.state == "PENDING" || j.state == "CONFIGURING":
		p.Waiting, p.JobState = true, j.state
		if j.reason != "None" {
			p.JobState += " (" + j.reason + ")"
		}
	case j.live():
		// Slurm may take a while over a job whose script has ended, and may yet say that it ended it.
		p.Running, p.ExitCode, p.JobState = true, nil, j.state
	case lostStates[j.state] != "":
		p.ExitCode, p.Trouble, p.JobState = nil, lostStates[j.state], j.state
	case p.ExitCode != nil:
	case j.reason == "JobLaunchFailure" || j.signal != 0 || j.state == "FAILED" && j.exitCode == 0 || p.Output == "" && p.Report == "":
		p.Trouble, p.JobState = "its job was killed, or its node cannot write to the member's home", j.state
	default:
		p.ExitCode, p.JobState = new(j.exitCode), j.state
	}
}
