// Package local is the driver that runs an operator's application as processes
// on the worker's own machine, one for each host or instance. All that it knows
// of them is in files, so a restarted worker finds them again.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// grace is the time between asking processes to end and killing them.
const grace = 2 * time.Second

// Driver runs applications.
type Driver struct {
	// Folder keeps each process's status and output, and each host's images.
	Folder string
	// AllowOwnAccount lets a site that names no Unix account run applications
	// as the worker's, which can read all of Berth's data. It is for the demo.
	AllowOwnAccount bool
	// Program, if set, is given to applications as BERTH_PROGRAM. It is for the demo too, whose notepad is Berth itself.
	Program string
}

func (d Driver) folder(work site.Work) string {
	return filepath.Join(d.Folder, fmt.Sprintf("%s-%d", work.UID, work.Part))
}

func (d Driver) processes(work site.Work) []process {
	processes := make([]process, len(work.Launches))
	home, _ := d.filesHome(work.Site, work.Member) // Without it, only a launch that needs it fails.
	for i, launch := range work.Launches {
		slot := work.Slots[slices.IndexFunc(work.Slots, func(s site.Slot) bool { return s.Rank == launch.Rank })]
		path := filepath.Join(d.folder(work), fmt.Sprintf("%d-%d", launch.Rank, launch.Attempt))
		processes[i] = process{work.Site.Settings.Local.User, path, launch, slot.Host.Name, d.imagePath(work, slot), home, d.Program}
	}
	return processes
}

// begun gives every process that the work has had, whatever its attempt.
func (d Driver) begun(work site.Work) (processes []process) {
	entries, _ := os.ReadDir(d.folder(work)) // There is no folder until something starts.
	for _, entry := range entries {
		if name, found := strings.CutSuffix(entry.Name(), statusSuffix); found {
			processes = append(processes, process{account: work.Site.Settings.Local.User, path: filepath.Join(d.folder(work), name)})
		}
	}
	return processes
}

// Start starts each launch that has a script and has not been started, and ends the processes that are no longer wanted.
func (d Driver) Start(ctx context.Context, work site.Work) error {
	if work.Launches == nil || d.refusal(work) != "" {
		return nil
	}
	if err := work.Site.Halt(); err != nil {
		return err
	}
	if err := os.MkdirAll(d.folder(work), 0o700); err != nil {
		return err
	}
	if err := d.lendImage(ctx, work); err != nil {
		return err
	}
	wanted := slices.DeleteFunc(d.processes(work), func(p process) bool { return p.Stop })
	for _, p := range wanted {
		if err := p.start(ctx); err != nil {
			return err
		}
	}
	return stop(ctx, slices.DeleteFunc(d.begun(work), func(p process) bool {
		return slices.ContainsFunc(wanted, func(w process) bool { return w.path == p.path })
	}))
}

// Observe reads each process's status, and the end of its output. Hosts booked
// without an application are ready as they are.
func (d Driver) Observe(_ context.Context, work site.Work) (models.Observation, error) {
	if work.Launches == nil {
		// Its application may have been taken off the site's list since it was started.
		return models.Observation{Ready: true, Present: len(d.begun(work)) > 0}, nil
	}
	if _, err := os.Stat(d.folder(work)); errors.Is(err, fs.ErrNotExist) {
		return models.Observation{Failure: d.refusal(work)}, nil
	}
	seen := models.Observation{Present: true, Ready: true}
	for _, p := range d.processes(work) {
		observed, begun, err := p.observe()
		if err != nil {
			return seen, err
		}
		seen.Ready = seen.Ready && begun
		if begun {
			seen.Processes = append(seen.Processes, observed)
		}
	}
	return seen, nil
}

// Warn asks the processes to end.
func (d Driver) Warn(ctx context.Context, work site.Work) (err error) {
	if work.Site.Halted() {
		return nil
	}
	for _, p := range d.begun(work) {
		err = errors.Join(err, p.signal(ctx, "TERM"))
	}
	return err
}

// Stop ends the processes, and removes their files but for the output.
func (d Driver) Stop(ctx context.Context, work site.Work) (models.Observation, error) {
	if err := work.Site.Halt(); err != nil {
		return models.Observation{Present: true}, err
	}
	before, err := d.Observe(ctx, work)
	if err != nil {
		return before, err
	}
	if err := stop(ctx, d.begun(work)); err != nil {
		return models.Observation{Present: true}, err
	}
	last, err := d.Observe(ctx, work)
	if err != nil {
		return last, err
	}
	if err := d.takeImageBack(ctx, work); err != nil {
		return last, err
	}
	// How a process took Berth's own signal is no result of the application's.
	for i, p := range last.Processes {
		if !slices.ContainsFunc(before.Processes, func(was models.Process) bool { return was.Rank == p.Rank && was.Over() }) {
			last.Processes[i].ExitCode, last.Processes[i].Trouble = nil, ""
		}
	}
	if err := d.keepLogs(work); err != nil {
		return last, err
	}
	return models.Observation{Processes: last.Processes}, os.RemoveAll(d.folder(work))
}

// stop asks processes to end, and kills those that have not within the grace.
func stop(ctx context.Context, processes []process) (err error) {
	for _, signal := range []string{"TERM", "KILL"} {
		if err = end(ctx, processes, signal); !errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("stop the processes: %w", err)
	}
	return nil
}

func end(ctx context.Context, processes []process, signal string) error {
	for _, p := range processes {
		if err := p.signal(ctx, signal); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for _, p := range processes {
		if _, err := p.await(ctx, func(s status) bool { return !s.alive }); err != nil {
			return err
		}
	}
	return nil
}

// refusal says why the site's account may not run applications, if it may not.
func (d Driver) refusal(work site.Work) string {
	name := work.Site.Settings.Local.User
	if name == "" && d.AllowOwnAccount {
		return ""
	}
	if problem := checkAccount(name); problem != "" {
		return fmt.Sprintf("%s cannot run applications: %s; an operator must set local.user in the federation file", work.Site.Name, problem)
	}
	return ""
}
