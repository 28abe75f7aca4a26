package comparisons

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
)

// uploads is the folder in which logs wait for a worker.
type uploads struct {
	folder string
	limit  models.Bytes
}

func (u uploads) path(name string) string { return filepath.Join(u.folder, name) }

// keep streams a log to the disk, and gives its name there and its size.
func (u uploads) keep(log io.Reader, quotas disks.Quotas, room disks.Room) (string, models.Bytes, error) {
	if err := os.MkdirAll(u.folder, 0o700); err != nil {
		return "", 0, err
	}
	file, err := os.CreateTemp(u.folder, "log-")
	if err != nil {
		return "", 0, err
	}
	size, err := io.Copy(quotas.Writer(file, room), io.LimitReader(log, int64(u.limit)+1))
	switch _, ours := errors.AsType[*os.PathError](err); {
	case size > int64(u.limit):
		err = models.InvalidField("file", "the file is over %s; gzip it, or use berth replay", u.limit)
	case err == nil:
		err = file.Sync()
	case !ours && !errors.As(err, new(models.Conflict)):
		err = models.InvalidField("file", "the file did not arrive whole (%s); send it again", err)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", 0, err
	}
	return filepath.Base(file.Name()), models.Bytes(size), nil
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
