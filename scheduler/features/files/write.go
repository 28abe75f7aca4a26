package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/pkg/sftp"

	"github.com/berth-portal/berth/models"
)

const (
	// writesAhead is how many pieces of 32 KiB are on their way at once.
	writesAhead = 32
	// maxShared bounds each person's inputs, and what they add to each run, where the account and its disk are everyone's.
	maxShared = models.GiB
)

// ErrExists is for an upload that was not to replace anything.
const ErrExists = models.Conflict("a file of that name is already there, and was left as it is")

// change runs with a connection to a place where the actor may write.
func (s *Service) change(ctx context.Context, actor models.Actor, place Place, do func(location, *sftp.Client) error) error {
	l, err := s.locate(ctx, actor, place)
	switch {
	case err != nil:
		return err
	case l.path == "":
		return models.InvalidField("path", "name a file or a folder")
	case l.site.Halted():
		return models.Conflictf("%s, so its files can be read and not changed", l.site.Halt())
	}
	client, done, err := s.connect(ctx, l)
	if err != nil {
		return err
	}
	defer done()
	return l.explain(do(l, client))
}

// CheckFree gives ErrExists if something is at a place, and any other reason why Put would not begin.
func (s *Service) CheckFree(ctx context.Context, actor models.Actor, place Place) error {
	return s.change(ctx, actor, place, func(l location, client *sftp.Client) error {
		if _, err := client.Stat(l.whole()); !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, error(ErrExists))
		}
		return nil
	})
}

// Put stores a file, and makes the folders on the way. The file has its name only once it is whole and on the disk.
func (s *Service) Put(ctx context.Context, actor models.Actor, place Place, content io.Reader, replace bool) (replaced bool, _ error) {
	err := s.change(ctx, actor, place, func(l location, client *sftp.Client) error {
		former, err := client.Stat(l.whole())
		switch replaced = err == nil; {
		case replaced && former.IsDir():
			return models.Conflictf("%q is a folder; choose another name", l.path)
		case replaced && !replace:
			return ErrExists
		}
		if err := makeFolders(client, path.Dir(l.whole())); err != nil {
			return err
		}
		part := path.Join(path.Dir(l.whole()), ".berth-upload-"+rand.Text()[:12])
		if err := receive(client, part, &upload{content: content, room: l.room(client)}, former); err != nil {
			_ = client.Remove(part) // It fails only where the connection is lost.
			return err
		}
		return name(client, part, l.whole(), replace)
	})
	return replaced, err
}

func makeFolders(client *sftp.Client, folder string) error {
	err := client.MkdirAll(folder)
	if errors.Is(err, syscall.ENOTDIR) {
		return models.Conflictf("a file is where the folder %q should be; choose another name", folder)
	}
	return err
}

// room is the most that one more file may have.
func (l location) room(client *sftp.Client) models.Bytes {
	if !l.isShared() {
		return models.MaxUpload
	}
	room := maxShared
	for walker := client.Walk(cmp.Or(l.root, models.InputsFolder)); walker.Step(); {
		if walker.Err() == nil {
			room -= models.Bytes(walker.Stat().Size())
		}
	}
	return max(0, room)
}

// upload has errors of its own, since the library takes a body that is cut short for one that has ended.
type upload struct {
	content    io.Reader
	room, size models.Bytes
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.content.Read(p)
	u.size += models.Bytes(n)
	switch {
	case u.size > u.room:
		return 0, models.InvalidField("file", "there is room for %s here; send a smaller file, or delete earlier inputs", u.room)
	case err != nil && !errors.Is(err, io.EOF):
		return 0, models.InvalidField("file", "it was cut short, so nothing was stored; send it again")
	}
	return n, err
}

// receive gives the file the permissions of any that it is to replace.
func receive(client *sftp.Client, part string, u *upload, former fs.FileInfo) error {
	file, err := client.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	_, err = file.ReadFromWithConcurrency(u, writesAhead)
	if err == nil && former != nil {
		err = file.Chmod(former.Mode().Perm())
	}
	if _, canSync := client.HasExtension("fsync@openssh.com"); err == nil && canSync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func name(client *sftp.Client, part, whole string, replace bool) error {
	// SFTP's own rename replaces nothing, so a file that has appeared meanwhile is safe.
	rename := client.Rename
	if replace {
		rename = client.PosixRename
	}
	err := rename(part, whole)
	if err == nil {
		return nil
	}
	_ = client.Remove(part)
	if _, missing := client.Lstat(whole); missing == nil && !replace {
		return ErrExists
	}
	return err
}

// MakeFolder makes one, and those on the way to it.
func (s *Service) MakeFolder(ctx context.Context, actor models.Actor, place Place) error {
	return s.change(ctx, actor, place, func(l location, client *sftp.Client) error { return makeFolders(client, l.whole()) })
}

// Delete removes a file, a link, or a folder with all that is in it.
func (s *Service) Delete(ctx context.Context, actor models.Actor, place Place) error {
	return s.change(ctx, actor, place, func(l location, client *sftp.Client) error {
		info, err := client.Lstat(l.whole())
		if err != nil {
			return err
		}
		return remove(client, l.whole(), info)
	})
}

// remove stands in for the library's RemoveAll, which empties the folder that a link leads to.
func remove(client *sftp.Client, whole string, info fs.FileInfo) error {
	if !info.IsDir() {
		return client.Remove(whole)
	}
	entries, err := client.ReadDir(whole)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = remove(client, path.Join(whole, entries[i].Name()), entries[i])
	}
	if err != nil {
		return err
	}
	return client.RemoveDirectory(whole)
}
