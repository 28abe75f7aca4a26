package client

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strings"

	"golang.org/x/term"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type fetchCommand struct {
	bookingArgument
	Folder    string `arg:"" predictor:"file" help:"Where to put its files. It is made if need be."`
	Overwrite bool   `help:"Replace files that differ, without asking."`
}

func (c *fetchCommand) Run(ctx context.Context) error {
	return common{}.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		response, err := s.download(ctx, path+"/files?archive=tar", nil)
		if err != nil {
			return explainMissing(ctx, s, path, err)
		}
		defer func() { _ = response.Body.Close() }()
		if err := os.MkdirAll(c.Folder, 0o777); err != nil {
			return fail(exitInvalid, "%s", err)
		}
		// Whatever the names and links in the archive, nothing is written outside the folder.
		root, err := os.OpenRoot(c.Folder)
		if err != nil {
			return fail(exitInvalid, "%s", err)
		}
		defer func() { _ = root.Close() }()
		f := &fetch{root: root}
		defer f.discard()
		bar := progress("Fetching", -1)
		err = f.unpack(tar.NewReader(io.TeeReader(response.Body, bar)))
		_ = bar.Close()
		if err != nil {
			return err
		}
		return c.finish(s, f)
	})
}

// explainMissing tells a folder that is not there from a booking that is not.
func explainMissing(ctx context.Context, s *session, path string, err error) error {
	if f, failed := errors.AsType[*failure](err); !failed || f.problem == nil || f.problem.Status != http.StatusNotFound {
		return err
	}
	var b wire.BookingAnswer
	if _, err := s.call(ctx, call{method: http.MethodGet, path: path}, &b); err != nil {
		return err
	}
	return fail(exitRefused, "booking %s is %s, and its folder is not there: nothing has run yet, or it has been deleted", b.ID, b.State)
}

// finish asks about the files that differ only now, since the portal would not wait for the answer.
func (c *fetchCommand) finish(s *session, f *fetch) error {
	if len(f.differing) > 0 && !c.Overwrite && !agrees(s, f.differing) {
		return fail(exitRefused, "fetched %s, and left as they are %d that differ here, such as %q; add --overwrite to replace those",
			models.Count(f.fetched, "file"), len(f.differing), f.differing[0].name)
	}
	for _, file := range f.differing {
		if err := f.root.Rename(file.part, file.name); err != nil {
			return err
		}
	}
	s.notes.line("Fetched %s into %s.", models.Count(f.fetched+len(f.differing), "file"), c.Folder)
	return nil
}

func agrees(s *session, differing []arrival) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	for _, file := range differing[:min(len(differing), 10)] {
		s.notes.line("  %s", file.name)
	}
	s.notes.line("%s here would be replaced by what differs. Replace? [y/N]", models.Count(len(differing), "file"))
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return strings.HasPrefix(strings.ToLower(answer), "y")
}

// arrival is a file that has been written under another name than its own.
type arrival struct{ part, name string }

type fetch struct {
	root      *os.Root
	fetched   int
	differing []arrival
}

func (f *fetch) discard() {
	for _, file := range f.differing {
		_ = f.root.Remove(file.part) // It has gone if it was wanted.
	}
}

func (f *fetch) unpack(archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return brokenOff(err)
		case header.Typeflag == tar.TypeDir:
			err = f.root.MkdirAll(path.Clean(header.Name), 0o777)
		default:
			err = f.receive(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

// receive gives a file its name only once it is whole.
func (f *fetch) receive(header *tar.Header, content io.Reader) error {
	file := arrival{path.Join(path.Dir(header.Name), ".berth-"+rand.Text()[:12]), header.Name}
	if err := f.write(file.part, header, content); err != nil {
		_ = f.root.Remove(file.part)
		return fmt.Errorf("%q was not fetched: %w", header.Name, err)
	}
	if _, err := f.root.Lstat(file.name); !errors.Is(err, fs.ErrNotExist) {
		if f.digest(file.name) != f.digest(file.part) {
			f.differing = append(f.differing, file)
			return nil
		}
		f.fetched++
		return f.root.Remove(file.part)
	}
	f.fetched++
	return f.root.Rename(file.part, file.name)
}

func (f *fetch) write(name string, header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeSymlink {
		return f.root.Symlink(header.Linkname, name)
	}
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, header.FileInfo().Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), f.root.Chtimes(name, header.ModTime, header.ModTime))
}

// digest is of a file's content or a link's target. What cannot be read has one that nothing else has.
func (f *fetch) digest(name string) string {
	if target, err := f.root.Readlink(name); err == nil {
		return "link " + target
	}
	file, err := f.root.Open(name)
	if err != nil {
		return rand.Text()
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return rand.Text()
	}
	return string(hash.Sum(nil))
}
