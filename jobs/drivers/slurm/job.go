package slurm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// calm is how long jobs that all run can go without another look.
const calm models.Seconds = 3

// Start submits a job for each launch that has never had one, and cancels those that are no longer wanted.
// A launch with no script yet is queued all the same, and has not begun until a later call hands it that.
func (d Driver) Start(ctx context.Context, work site.Work) error {
	if !hasJobs(work) {
		return nil
	}
	if err := work.Site.Halt(); err != nil {
		return err
	}
	input := submissions
	if work.Placeholder != 0 {
		input = handOver
	}
	_, err := runHelper(ctx, work, "start", input(work))
	if errors.As(err, new(accountRefusal)) {
		return nil // Observe reports it.
	}
	return err
}

func hasJobs(work site.Work) bool { return work.Launches != nil || work.Placeholder != 0 }

// submissions is the helper's input for work that has a job for each launch.
func submissions(work site.Work) string {
	var input strings.Builder
	for _, launch := range work.Launches {
		if !launch.Stop {
			turn, script := "later", waitScript
			if launch.Script != "" {
				turn, script = "now", batchScript(launch)
			}
			fmt.Fprintf(&input, "%s %d %s %s\n%s", launchName(launch), len(script), turn, strings.Join(jobOptions(work, launch), " "), script)
		}
	}
	return input.String()
}

// Observe reports on the jobs. It is the one call that follows a change to the booking's end, so it also makes them end then.
func (d Driver) Observe(ctx context.Context, work site.Work) (models.Observation, error) {
	if !hasJobs(work) {
		return models.Observation{Ready: true}, nil
	}
	found, err := lookAtJobs(ctx, work, "observe")
	if errors.As(err, new(accountRefusal)) {
		return observeRefused(ctx, work, err)
	}
	if err != nil {
		return models.Observation{}, err
	}
	if work.Placeholder != 0 {
		return observeWithin(work, found), nil
	}
	seen := models.Observation{Present: found.hasFolder || found.anyLive(), Processes: found.processes(work, false)}
	seen.Ready = seen.Present && len(seen.Processes) == len(work.Launches)
	if seen.Ready && !slices.ContainsFunc(seen.Processes, func(p models.Process) bool { return p.Waiting }) {
		seen.Calm = calm
	}
	seen.Failure = found.hopeless(work)
	if work.Site.Halt() == nil {
		err = endWithBooking(ctx, work, found.jobs)
	}
	return seen, err
}

// Stop cancels the jobs, and removes their files once they are over.
func (d Driver) Stop(ctx context.Context, work site.Work) (models.Observation, error) {
	if !hasJobs(work) {
		return models.Observation{}, nil
	}
	if work.Placeholder != 0 && work.Site.Halted() {
		return stopHalted(ctx, work)
	}
	if err := work.Site.Halt(); err != nil {
		return models.Observation{Present: true}, err
	}
	found, err := lookAtJobs(ctx, work, "stop")
	if errors.As(err, new(accountRefusal)) {
		return stopRefused(ctx, work)
	}
	processes := found.processes
	if work.Placeholder != 0 {
		processes = found.processesWithin
	}
	return models.Observation{Present: err != nil || found.anyLive(), Processes: processes(work, true)}, err
}

// endWithBooking moves the running jobs' end, which takes an operator of Slurm's, as reserving does.
func endWithBooking(ctx context.Context, work site.Work, jobs []launchJob) error {
	ids, early := map[models.Time][]string{}, false
	for _, job := range jobs {
		if end := endOf(work, job); job.state == "RUNNING" && job.end != end {
			ids[end], early = append(ids[end], job.id), early || job.end.Add(2*models.Minute) < end
		}
	}
	var errs []error
	for _, end := range slices.Sorted(maps.Keys(ids)) {
		_, err := command{"scontrol", "update", "JobId=" + strings.Join(ids[end], ","), fmt.Sprintf("EndTime=uts%d", end)}.run(ctx, work.Site, "")
		errs = append(errs, err)
	}
	// A job may have just ended, so this is a failure only if one would lose real time.
	if err := errors.Join(errs...); err != nil && early {
		return fmt.Errorf("extend the jobs: %w", err)
	}
	return nil
}

// endOf is the booking's end, but for a job that would then run longer than its member's may: Slurm would let an operator lift that limit.
func endOf(work site.Work, job launchJob) models.Time {
	if work.Member.Longest == 0 {
		return work.End
	}
	return min(work.End, max(job.end, job.start.Add(work.Member.Longest)))
}

// observeRefused gives up only if nothing runs: a directory of accounts that is away for a moment must not end a session.
func observeRefused(ctx context.Context, work site.Work, why error) (models.Observation, error) {
	switch ids, err := liveJobIDs(ctx, work); {
	case err != nil:
		return models.Observation{}, err
	case ids != nil:
		return models.Observation{}, why
	}
	return models.Observation{Failure: fmt.Sprintf("%s cannot run jobs for this member: %s; ask its operator", work.Site.Name, why)}, nil
}

// stopRefused ends, as Berth's own account, the jobs of a member for whom it can no longer act.
func stopRefused(ctx context.Context, work site.Work) (models.Observation, error) {
	ids, err := liveJobIDs(ctx, work)
	if ids != nil {
		_, err = append(command{"scancel", "--quiet"}, ids...).run(ctx, work.Site, "")
	}
	return models.Observation{Present: ids != nil || err != nil}, err
}

func liveJobIDs(ctx context.Context, work site.Work) ([]string, error) {
	return jobsNamed(ctx, work.Site, jobPrefix(work)+"-")
}

// jobsNamed gives the IDs of the jobs whose names have a prefix. Anyone can put a line break in a name,
// so squeue cuts each to the prefix's length, which leaves no room to pass for another job's line.
func jobsNamed(ctx context.Context, at models.Site, prefix string, filters ...string) (ids []string, err error) {
	format := fmt.Sprintf("--format=%%A %%%dj", len(prefix))
	listed, err := append(command{"squeue", "--all", "--noheader", format}, filters...).run(ctx, at, "")
	for line := range strings.Lines(listed) {
		if id, name, _ := strings.Cut(line, " "); strings.HasPrefix(name, prefix) {
			ids = append(ids, id)
		}
	}
	return ids, err
}
