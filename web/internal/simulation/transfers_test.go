package simulation

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// transfer is a call from a goroutine that a duty has started beside others. It waits for its turn.
func (w *world) transfer(ctx context.Context, site, host, name string) error {
	w.await(name+" at "+site+" "+host, false)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case w.now < max(w.silent[site], w.down[host]) || w.rough() && w.chance(8):
		return errFault
	}
	return nil
}

// imageStore keeps images on hosts.
type imageStore struct{ of *world }

func (s imageStore) Stage(ctx context.Context, c site.Copy, content io.Reader) (bool, error) {
	w := s.of
	if err := w.transfer(ctx, c.Site.Name, c.Host.Name, "stage "+c.Version.Digest[:6]); err != nil {
		return false, err
	}
	if w.rough() && w.chance(3) {
		return false, site.ErrNoSpace
	}
	_, err := io.Copy(io.Discard, content)
	if !slices.Contains(w.images[c.Host.Name], c.Version.Digest) {
		w.images[c.Host.Name] = append(w.images[c.Host.Name], c.Version.Digest)
	}
	return false, err
}

func (s imageStore) Unstage(ctx context.Context, c site.Copy, _ bool) error {
	w := s.of
	err := w.transfer(ctx, c.Site.Name, c.Host.Name, "unstage "+c.Version.Digest[:6])
	if err == nil {
		w.images[c.Host.Name] = slices.DeleteFunc(w.images[c.Host.Name], func(digest string) bool { return digest == c.Version.Digest })
	}
	return err
}

// mover copies datasets, which are all of one size.
type mover struct{ w *world }

func (m mover) Fetch(ctx context.Context, at *models.Site, source, folder string, _ models.Bandwidth) error {
	err := m.w.transfer(ctx, at.Name, "", "fetch "+source)
	if err == nil {
		m.w.files[at.Name+path.Join(folder, path.Base(source))] = true
	}
	return err
}

func (m mover) Measure(ctx context.Context, at *models.Site, file string) (models.Bytes, error) {
	if err := m.w.transfer(ctx, at.Name, "", "measure "+path.Base(file)); err != nil {
		return 0, err
	}
	if !m.w.files[at.Name+file] {
		return 0, models.ErrNotFound
	}
	return 2e9, nil
}

// Digest runs beside a fetch, so it touches nothing.
func (mover) Digest(_ context.Context, _ *models.Site, file string) (string, error) {
	return "digest of " + path.Base(file), nil
}

func (m mover) Keep(_ context.Context, at *models.Site, arrived, file string) error {
	delete(m.w.files, at.Name+arrived)
	m.w.files[at.Name+file] = true
	return nil
}

func (m mover) Remove(ctx context.Context, at *models.Site, paths ...string) error {
	if err := m.w.transfer(ctx, at.Name, "", "remove "+path.Base(paths[0])); err != nil {
		return err
	}
	for file := range m.w.files {
		if slices.ContainsFunc(paths, func(p string) bool { return strings.HasPrefix(file+"/", at.Name+p+"/") }) {
			delete(m.w.files, file)
		}
	}
	return nil
}
