package disks

import (
	"io"
	"os"
	"syscall"

	"github.com/berth-portal/berth/models"
)

// Quotas bound what people can make Berth keep in its data folder. Zero is no bound.
type Quotas struct {
	Community, Person models.Bytes
	// Floor is the free space that no upload may take, so that the database can go on.
	Floor models.Bytes
}

// DefaultFloor is a twentieth of a folder's disk, and at most 5 GiB.
func DefaultFloor(folder string) models.Bytes {
	const most = 5 * models.GiB
	if _, size, err := space(folder); err == nil {
		return min(most, size/20)
	}
	return most
}

func space(path string) (free, size models.Bytes, err error) {
	var disk syscall.Statfs_t
	err = syscall.Statfs(path, &disk)
	return models.Bytes(disk.Bavail) * models.Bytes(disk.Bsize), models.Bytes(disk.Blocks) * models.Bytes(disk.Bsize), err
}

// Room is what is left of a quota. The zero Room has no bound.
type Room struct {
	models.StorageUse
	// Spare is a size that may arrive whatever is left.
	Spare models.Bytes
}

// Left is negative under a quota that was lowered.
func (r Room) Left() models.Bytes { return r.Quota - r.Used }

// Fit refuses a size for which there is no room.
func (r Room) Fit(size models.Bytes) error {
	if r.Quota == 0 || size <= max(r.Left(), r.Spare) {
		return nil
	}
	return models.Conflictf("the file does not fit, since %s: delete versions of images that are no longer needed, or ask an operator for more", r.StorageUse)
}

// Tighter gives the room that has less left.
func (r Room) Tighter(other Room) Room {
	if r.Quota == 0 || other.Quota != 0 && other.Left() < r.Left() {
		return other
	}
	return r
}

// Writer writes a file, and stops it when it outgrows its room or reaches the floor. Uploads
// that arrive together each see all of the room, so it must be checked again when the file is kept.
func (q Quotas) Writer(file *os.File, room Room) io.Writer {
	return &boundedWriter{file: file, room: room, floor: q.Floor}
}

type boundedWriter struct {
	file           *os.File
	room           Room
	floor, written models.Bytes
}

func (w *boundedWriter) Write(p []byte) (int, error) {
	w.written += models.Bytes(len(p))
	if err := w.room.Fit(w.written); err != nil {
		return 0, err
	}
	free, _, err := space(w.file.Name())
	if err != nil {
		return 0, err
	}
	if w.floor > 0 && free-models.Bytes(len(p)) < w.floor {
		return 0, models.Conflictf("the portal's disk is nearly full, and its last %s are kept free: ask an operator to make room, and try again", w.floor.Rounded())
	}
	return w.file.Write(p)
}
