package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pkg/sftp"

	"github.com/berth-portal/berth/models"
)

const (
	// readAhead is asked for at once, so that a distant site's round trips overlap.
	readAhead = 1 << 20
	// maxLinksFollowed bounds the round trips of one listing.
	maxLinksFollowed = 200
)

// Item is a file or a folder that has been opened. It must be closed.
type Item struct {
	Name     string
	Modified time.Time
	// Content is nil for a folder. It ends where the file did when it was opened.
	Content io.ReadSeeker

	location
	client *sftp.Client
	close  func()
}

// Close lets go of its connection.
func (i *Item) Close() { i.close() }

// Open gives what is at a place.
func (s *Service) Open(ctx context.Context, actor models.Actor, place Place) (*Item, error) {
	l, err := s.locate(ctx, actor, place)
	if err != nil {
		return nil, err
	}
	return s.open(ctx, l)
}

func (s *Service) open(ctx context.Context, l location) (*Item, error) {
	client, done, err := s.connect(ctx, l)
	if err != nil {
		return nil, err
	}
	item := &Item{Name: path.Base(cmp.Or(path.Join(l.root, l.path), l.member.Login)), location: l, client: client, close: done}
	if err := item.open(); err != nil {
		done()
		return nil, l.explain(err)
	}
	return item, nil
}

func (i *Item) open() error {
	info, err := i.client.Stat(i.whole())
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return nil
	case !info.Mode().IsRegular(): // Opening a pipe would wait for ever.
		return models.Conflictf("%q is neither a file nor a folder", i.Name)
	}
	file, err := i.client.Open(i.whole())
	if err != nil {
		return err
	}
	done := i.close
	i.Modified, i.Content, i.close = info.ModTime(), newReader(file, info.Size()), func() {
		_ = file.Close()
		done()
	}
	return nil
}

// reader reads far ahead of a caller who takes small pieces.
type reader struct {
	section *io.SectionReader
	ahead   *bufio.Reader
}

func newReader(file io.ReaderAt, size int64) *reader {
	return &reader{section: io.NewSectionReader(file, 0, size)}
}

func (r *reader) Read(p []byte) (int, error) {
	if r.ahead == nil {
		at, _ := r.section.Seek(0, io.SeekCurrent)
		r.ahead = bufio.NewReaderSize(r.section, int(min(r.section.Size()-at, readAhead)))
	}
	return r.ahead.Read(p)
}

func (r *reader) Seek(offset int64, whence int) (int64, error) {
	if r.ahead != nil && whence == io.SeekCurrent {
		offset -= int64(r.ahead.Buffered())
	}
	r.ahead = nil
	return r.section.Seek(offset, whence)
}

// List gives a folder's entries: the folders first, and each kind by name.
func (i *Item) List(ctx context.Context) ([]models.File, error) {
	entries, err := i.client.ReadDirContext(ctx, i.whole())
	if err != nil {
		return nil, i.explain(err)
	}
	files, followed := make([]models.File, len(entries)), 0
	for n, info := range entries {
		name, isLink := info.Name(), info.Mode()&fs.ModeSymlink != 0
		if isLink && !i.isShared() && followed < maxLinksFollowed {
			followed++
			if target, err := i.client.Stat(path.Join(i.whole(), name)); err == nil {
				info = target
			}
		}
		files[n] = models.File{Name: name, Modified: models.TimeOf(info.ModTime()), Folder: info.IsDir(), Link: isLink}
		if !info.IsDir() {
			files[n].Size = models.Bytes(info.Size())
		}
	}
	slices.SortFunc(files, func(a, b models.File) int {
		switch {
		case a.Folder == b.Folder:
			return strings.Compare(a.Name, b.Name)
		case a.Folder:
			return -1
		}
		return 1
	})
	return files, nil
}

// CheckInputs refuses a request with an input that its owner cannot find at the site. A site that
// does not answer is no reason to refuse a booking, and the run then says what it lacks.
func (s *Service) CheckInputs(ctx context.Context, actor models.Actor, req models.Request) error {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	at, problem := req.InputSite(snapshot.Inventory)
	if at == nil {
		return models.InvalidField("inputs", "%s", problem)
	}
	var invalid models.Invalid
	for _, input := range req.Run.Inputs {
		item, err := s.Open(ctx, actor, Place{Site: at.Name, Path: input})
		switch {
		case err == nil:
			item.Close()
		case errors.Is(err, models.ErrNotFound):
			invalid.Add("inputs", "there is no %q in your home at %s; upload it, or correct its path", input, at.Name)
		case errors.Is(err, models.ErrForbidden), errors.As(err, new(models.Conflict)):
			invalid.Add("inputs", "%q cannot be read: %s", input, err)
		default:
			return invalid.Err()
		}
	}
	return invalid.Err()
}
