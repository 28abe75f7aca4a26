package models

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Where Berth keeps things in a member's home at a site.
const (
	// RunsFolder has a folder for each run that was given inputs.
	RunsFolder = "berth-runs"
	// InputsFolder has what was uploaded to be a run's inputs. It stays, so that the run can be repeated.
	InputsFolder = RunsFolder + "/inputs"
	LogsFolder   = RunsFolder + "/logs"
)

// Limits of files.
const (
	MaxInputs = 100
	// MaxInputPaths is for all of a run's together.
	MaxInputPaths = 32 * KiB
	MaxPath       = 4095
	MaxFileName   = 255
	MaxUpload     = 1024 * GiB
)

// File is an entry of a folder at a site.
type File struct {
	Name     string
	Size     Bytes
	Modified Time
	Folder   bool
	// Link says that it is a symbolic one. The rest is then of what it leads to, if that is there.
	Link bool
}

// CleanPath checks one that a member gives, and takes away its needless parts. The folder that it starts from is "".
func CleanPath(given string) (_ string, problem string) {
	names := slices.DeleteFunc(strings.Split(given, "/"), func(name string) bool { return name == "" || name == "." })
	switch {
	case strings.HasPrefix(given, "/") || slices.Contains(names, ".."):
		return "", "write a path within the folder, with no / before it and no .. in it"
	case strings.ContainsRune(given, 0):
		return "", "a name cannot hold a NUL"
	case len(given) > MaxPath || slices.ContainsFunc(names, func(name string) bool { return len(name) > MaxFileName }):
		return "", fmt.Sprintf("use at most %d bytes for a name, and %d for a path", MaxFileName, MaxPath)
	}
	return path.Join(names...), ""
}

// KeepsFiles reports whether members have files and logs at the site that the portal can reach.
func (s *Site) KeepsFiles() bool {
	return s.Driver.KeepsFiles() && !s.Settings.Slurm.ReserveOnly && !s.Settings.Slurm.DryRun
}

// RunName begins the names of a booking's folder and logs. The runs of one that is preempted share it.
func (b *Booking) RunName() string {
	return b.BookedAt.UTC().Format("2006-01-02-") + cmp.Or(b.RunOf, b.ID).String()
}

// LogPath is where a launch's output stays, from its owner's home. The UID tells apart the runs of one booking, and two installations.
func (b *Booking) LogPath(part, rank, attempt int) string {
	return fmt.Sprintf("%s/%s-%.4s-%d-%d-%d.log", LogsFolder, b.RunName(), strings.ToLower(b.UID), part, rank, attempt)
}

// InputSite gives the site at which a request's inputs are, or says why it has none.
func (r *Request) InputSite(inv *Inventory) (_ *Site, problem string) {
	var named, able []*Site
	for i := range inv.Sites {
		site := &inv.Sites[i]
		if site.Runs(r.Application) && site.KeepsFiles() {
			able = append(able, site)
		}
		if site.Runs(r.Application) && slices.ContainsFunc(r.Parts, func(p Part) bool { return p.Site == site.Name }) {
			named = append(named, site)
		}
	}
	switch {
	case len(named) == 1 && named[0].KeepsFiles():
		return named[0], ""
	case len(named) > 1:
		return nil, "inputs are at one site, so the run cannot span several; use one site"
	case len(named) == 1 || len(able) == 0:
		return nil, "only Slurm and local sites take input files; choose one, or have the script fetch them"
	case len(able) > 1:
		return nil, "inputs are files at one site; say which site"
	}
	return able[0], ""
}
