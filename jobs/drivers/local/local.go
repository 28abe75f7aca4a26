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
	"strconv"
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
}

func (d Driver) folder(work site.Work) string {
	return filepath.Join(d.Folder, fmt.Sprintf("%s-%d", work.UID, work.Part))
}

func (d Driver) processes(work site.Work) []process {
	processes := make([]process, len(work.Slots))
	for rank := range processes {
		processes[rank] = process{work, rank, filepath.Join(d.folder(work), strconv.Itoa(rank)), d.imagePath(work, work.Slots[rank])}
	}
	return processes
}

// Start starts each process that has not been started.
func (d Driver) Start(ctx context.Context, work site.Work) error {
	if work.Application == nil || d.refusal(work) != "" {
		return nil
	}
	if err := os.MkdirAll(d.folder(work), 0o700); err != nil {
		return err
	}
	if err := d.lendImage(ctx, work); err != nil {
		return err
	}
	for _, p := range d.processes(work) {
		if err := p.start(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Observe reads each process's status, and the end of its output. Hosts booked
// without an application are ready as they are.
func (d Driver) Observe(_ context.Context, work site.Work) (models.Observation, error) {
	if work.Application == nil {
		return models.Observation{Ready: true}, nil
	}
	if _, err := os.Stat(d.folder(work)); errors.Is(err, fs.ErrNotExist) {
		return models.Observation{Failure: d.refusal(work)}, nil
	}
	seen := models.Observation{Present: true, Ready: true, Finished: true}
	for _, p := range d.processes(work) {
		status, err := p.status()
		if err != nil {
			return seen, err
		}
		output, err := p.output()
		if err != nil {
			return seen, err
		}
		switch {
		case status.refused:
			seen.Failure = lastLine(output)
		case status.group != 0 && !status.alive && status.exitCode == nil:
			seen.Failure = fmt.Sprintf("%s was killed on %s, or the worker's machine restarted", work.Application.Name, p.slot().Host.Name)
		}
		seen.Ready, seen.Finished = seen.Ready && status.group != 0, seen.Finished && status.exitCode != nil
		seen.Processes = append(seen.Processes, models.Process{
			BookingID: work.BookingID, Part: work.Part, Rank: p.rank, Host: p.slot().Host.Name,
			Running: status.alive && status.exitCode == nil, ExitCode: status.exitCode, Output: output,
		})
	}
	return seen, nil
}

// Stop asks the processes to end, kills those that have not within the grace, and removes their files.
func (d Driver) Stop(ctx context.Context, work site.Work) (models.Observation, error) {
	before, err := d.Observe(ctx, work)
	if err != nil {
		return before, err
	}
	for _, signal := range []string{"TERM", "KILL"} {
		if err = d.end(ctx, work, signal); !errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	if err != nil {
		return models.Observation{Present: true}, fmt.Errorf("stop the processes: %w", err)
	}
	last, err := d.Observe(ctx, work)
	if err != nil {
		return last, err
	}
	if err := d.takeImageBack(ctx, work); err != nil {
		return last, err
	}
	// How a process took Berth's own signal is no result of the application's.
	for i, p := range before.Processes {
		if p.Running {
			last.Processes[i].ExitCode = nil
		}
	}
	return models.Observation{Processes: last.Processes}, os.RemoveAll(d.folder(work))
}

func (d Driver) end(ctx context.Context, work site.Work, signal string) error {
	for _, p := range d.processes(work) {
		if err := p.signal(ctx, signal); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for _, p := range d.processes(work) {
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
