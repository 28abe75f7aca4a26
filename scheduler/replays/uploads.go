package replays

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth-portal/berth/models"
)

// uploads is the folder in which logs wait for a worker.
type uploads struct {
	folder string
	limit  models.Bytes
}

func (u uploads) path(name string) string { return filepath.Join(u.folder, name) }

// keep streams a log to the disk, and gives its name there.
func (u uploads) keep(log io.Reader) (string, error) {
	if err := os.MkdirAll(u.folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(u.folder, "log-")
	if err != nil {
		return "", err
	}
	size, err := io.Copy(file, io.LimitReader(log, int64(u.limit)+1))
	switch _, ours := errors.AsType[*os.PathError](err); {
	case size > int64(u.limit):
		err = models.InvalidField("file", "the file is over %s; gzip it, or use berth replay", u.limit)
	case err == nil:
		err = file.Sync()
	case !ours:
		err = models.InvalidField("file", "the file did not arrive whole (%s); send it again", err)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return filepath.Base(file.Name()), nil
}

// remove leaves what it cannot delete to sweep.
func (u uploads) remove(name string) {
	if name != "" {
		_ = os.Remove(u.path(name))
	}
}

// sweep deletes the files that no replay waits for, once they are too old to be arriving still.
func (u uploads) sweep(replays []models.Replay, now models.Time) {
	files, _ := os.ReadDir(u.folder) // There may be no folder yet.
	for _, file := range files {
		wanted := slices.ContainsFunc(replays, func(r models.Replay) bool { return r.File == file.Name() && !r.Finished })
		if info, err := file.Info(); err == nil && !wanted && models.TimeOf(info.ModTime()).Add(models.Day) < now {
			u.remove(file.Name())
		}
	}
}
