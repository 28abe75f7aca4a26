package backup

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// withScratch lends the path for a database.
func withScratch(data string, use func(database string) error) error {
	folder, err := os.MkdirTemp(data, scratch)
	if err != nil {
		return err
	}
	return errors.Join(use(filepath.Join(folder, databaseEntry)), os.RemoveAll(folder))
}

// create gives a file its name only once it is all on the disk, and only if that name is free.
func create(name string, mode fs.FileMode, write func(io.Writer) error) error {
	folder, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	part, err := os.CreateTemp(folder.Name(), scratch)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(part.Name()) }()
	if err := write(part); err != nil {
		return errors.Join(err, part.Close())
	}
	if err := errors.Join(part.Chmod(mode), part.Sync(), part.Close()); err != nil {
		return err
	}
	// Not a hard link, which many of the disks that backups go to cannot make.
	if _, err := os.Lstat(name); err == nil {
		return &fs.PathError{Op: "create", Path: name, Err: fs.ErrExist}
	}
	if err := os.Rename(part.Name(), name); err != nil {
		return err
	}
	return folder.Sync()
}

// interruptible lets a signal end the copying of a large file.
type interruptible struct {
	ctx     context.Context
	content io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.content.Read(p)
}
