// Package disks keeps the files of images, each under its SHA-256, and admits
// only what is whole and safe to boot. It knows nothing of the catalogue, or of
// who may add to it.
package disks

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/berth-portal/berth/models"
)

// arriving begins the name of a file that is not an image yet. Whoever writes it holds a lock on it.
const arriving = "arriving-"

// Folder is where the files are. All processes share it.
type Folder struct {
	Path string
	// Limit is the size of the largest file.
	Limit  models.Bytes
	Quotas Quotas
	// Room is that of whoever sends the next file. It is set on a copy.
	Room Room
	// Sources are the addresses that may be fetched.
	Sources Sources
}

// Refused says what is wrong with a file or its source, and how to mend it. It is written for whoever sent it.
type Refused string

func (r Refused) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refused(fmt.Sprintf(format, args...)) }

// Arrival is a file that has passed every check. It must be discarded, kept or not.
type Arrival struct {
	models.Disk
	path string
	lock *flock.Flock
}

// Receive streams a file to disk and checks it, against a digest too if one is given. With an error, nothing is left.
func (f Folder) Receive(ctx context.Context, content io.Reader, digest string) (*Arrival, error) {
	if err := os.MkdirAll(f.Path, 0o700); err != nil {
		return nil, err
	}
	if err := f.Sweep(); err != nil {
		return nil, err
	}
	a := &Arrival{path: filepath.Join(f.Path, arriving+rand.Text())}
	a.lock = flock.New(a.path)
	err := a.lock.Lock()
	if err == nil {
		err = a.fill(source{ctx, content}, f, digest)
	}
	if err != nil {
		a.Discard()
		if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
			err = Refused("the portal's disk is full: ask an operator to make room, and try again")
		}
		return nil, err
	}
	return a, nil
}

func (a *Arrival) fill(content io.Reader, f Folder, digest string) error {
	limit := f.Limit
	file, err := os.OpenFile(a.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	size, err := io.CopyBuffer(io.MultiWriter(f.Quotas.Writer(file, f.Room), hash), io.LimitReader(content, int64(limit)+1), make([]byte, 256<<10))
	if err != nil {
		return err
	}
	a.Size, a.Digest = models.Bytes(size), hex.EncodeToString(hash.Sum(nil))
	if a.Size > limit {
		return tooLarge(limit)
	}
	if err := a.Verify(digest); err != nil {
		return err
	}
	if a.Format, a.DiskSize, err = inspect(file, size); err != nil {
		return err
	}
	return file.Sync()
}

// tooLarge refuses a file that is over the limit.
func tooLarge(limit models.Bytes) error {
	return refuse("the file is larger than %s: compress it with qemu-img convert -c -O qcow2, or ask an operator to raise BERTH_IMAGE_LIMIT", limit)
}

// Verify refuses a file that has another digest than the one given, if any is.
func (a *Arrival) Verify(digest string) error {
	if digest != "" && digest != a.Digest {
		return refuse("the file's SHA-256 is %s, not %s: it was damaged on the way, or the digest is another file's", a.Digest, digest)
	}
	return nil
}

// Keep puts the file under its digest. Call it under the calendar lock, as Retire
// is, so that no file is taken for unused while its version is being added.
func (a *Arrival) Keep() error {
	if a.lock == nil {
		return nil
	}
	folder, err := os.Open(filepath.Dir(a.path))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	if err := os.Rename(a.path, filepath.Join(folder.Name(), a.Digest)); err != nil {
		return err
	}
	return folder.Sync()
}

// Discard removes the file unless it was kept. If that fails, a later Sweep does it.
func (a *Arrival) Discard() {
	if a != nil && a.lock != nil {
		_ = os.Remove(a.path)
		_ = a.lock.Close()
	}
}

// source is what is being received. Its errors are marked as the sender's, so that they are not taken for the disk's.
type source struct {
	ctx     context.Context
	content io.Reader
}

func (s source) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !errors.As(err, new(Refused)) {
		err = refuse("the file was cut short (%v): send it again", err)
	}
	return n, err
}

// Open reads the file that has a digest.
func (f Folder) Open(digest string) (*os.File, error) { return os.Open(filepath.Join(f.Path, digest)) }

// Stored stands in for the arrival of a file that is here already. It is nil if the file is not.
func (f Folder) Stored(disk models.Disk) *Arrival {
	if info, err := os.Stat(filepath.Join(f.Path, disk.Digest)); err != nil || info.Size() != int64(disk.Size) {
		return nil
	}
	return &Arrival{Disk: disk}
}

// Retire leaves the files that are not in use for Sweep, since deleting a large one is slow.
func (f Folder) Retire(inUse func(digest string) bool) error {
	return f.each(func(name, path string) error {
		if digest, err := models.ParseDigest(name); err != nil || digest != name || inUse(name) {
			return nil //nolint:nilerr // Any other file is not ours to remove.
		}
		return os.Rename(path, filepath.Join(f.Path, arriving+rand.Text()))
	})
}

// Sweep removes what was retired, and what a process that died was receiving.
func (f Folder) Sweep() error {
	return f.each(func(name, path string) error {
		if !strings.HasPrefix(name, arriving) {
			return nil
		}
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		defer func() { _ = lock.Close() }()
		if free, err := lock.TryLock(); !free {
			return err
		}
		return os.Remove(path)
	})
}

// each ignores what another process removes meanwhile.
func (f Folder) each(do func(name, path string) error) error {
	entries, err := os.ReadDir(f.Path)
	for i := 0; i < len(entries) && (err == nil || errors.Is(err, fs.ErrNotExist)); i++ {
		err = do(entries[i].Name(), filepath.Join(f.Path, entries[i].Name()))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
