package local

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// outputShown is how much of the end of each process's output is reported.
	outputShown = 16 << 10
	// outputKept is the size at which the file is cut back to that end, so that a chatty process cannot fill the disk.
	outputKept = 256 << 20
	// logsKept is how long the output stays after the end.
	logsKept = 30 * 24 * time.Hour
)

func (p process) outputPath() string { return p.path + ".output" }

func (p process) output() (string, error) {
	file, err := os.OpenFile(p.outputPath(), os.O_RDWR|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	end, err := io.ReadAll(io.NewSectionReader(file, max(0, size-outputShown), outputShown))
	if err == nil && size > outputKept {
		if err = file.Truncate(0); err == nil {
			_, err = file.Write(end)
		}
	}
	return models.Storable(string(end)), err
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}

// OpenLog looks where a running process writes, and then where that is kept.
func (d Driver) OpenLog(uid string, p models.Process) (*os.File, error) {
	name := fmt.Sprintf("%s-%d/%d-%d.output", uid, p.Part, p.Rank, p.Attempt)
	file, err := os.Open(filepath.Join(d.Folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		return os.Open(filepath.Join(d.Folder, "logs", name))
	}
	return file, err
}

// keepLogs moves a part's output to where it stays, and removes what has stayed long enough.
func (d Driver) keepLogs(work site.Work) error {
	logs := filepath.Join(d.Folder, "logs")
	kept := filepath.Join(logs, filepath.Base(d.folder(work)))
	for _, p := range d.begun(work) {
		if err := os.MkdirAll(kept, 0o700); err != nil {
			return err
		}
		if err := os.Rename(p.outputPath(), filepath.Join(kept, filepath.Base(p.outputPath()))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	entries, _ := os.ReadDir(logs) // There is no folder until something has run.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > logsKept {
			_ = os.RemoveAll(filepath.Join(logs, entry.Name())) // The next end tries again.
		}
	}
	return nil
}
