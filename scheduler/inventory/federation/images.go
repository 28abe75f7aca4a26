package federation

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/images"
)

type imageEntry struct {
	images.Spec
	Source string `yaml:"source"`
	SHA256 string `yaml:"sha256"`
}

// receiveImages copies the file's images, which is too slow to do under the lock. What is wrong with one waits in the checker.
func (s *Service) receiveImages(ctx context.Context, f *file) ([]*disks.Arrival, error) {
	arrivals := make([]*disks.Arrival, len(f.Images))
	for i, entry := range f.Images {
		c := f.check.In("images").Item(i)
		arrival, err := s.receiveSource(ctx, filepath.Dir(f.name), strings.TrimSpace(entry.Source), c.In("sha256").Digest(entry.SHA256))
		if refused, is := errors.AsType[disks.Refused](err); is {
			c.In("source").Fail("%s", refused)
		} else if err != nil {
			return arrivals, err
		}
		arrivals[i] = arrival
	}
	return arrivals, nil
}

func (s *Service) receiveSource(ctx context.Context, beside, source, digest string) (_ *disks.Arrival, err error) {
	if version, err := s.store.LastVersionOf(ctx, digest); source != "" && err == nil && !version.Deleted {
		if stored := s.disks.Stored(version.Disk()); stored != nil {
			return stored, nil
		}
	}
	var content io.ReadCloser
	switch {
	case source == "":
		return nil, disks.Refused("this is needed: write the path of a qcow2 or raw file, or its https address")
	case strings.Contains(source, "://"):
		folder := s.disks
		folder.Sources = folder.Sources.Trusting(source)
		content, _, err = folder.Download(ctx, source)
	case filepath.IsAbs(source):
		content, err = openSource(source)
	default:
		content, err = openSource(filepath.Join(beside, source))
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	// Even an unchanged image is copied to be read, and a disk that is nearly full must not stop a file from being applied.
	folder := s.disks
	folder.Quotas.Floor = 0
	return folder.Receive(ctx, content, digest)
}

func openSource(path string) (io.ReadCloser, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, disks.Refused(path + " is a folder: name the disk's file")
	}
	file, err := os.Open(path)
	if failed, is := errors.AsType[*fs.PathError](err); is {
		return nil, disks.Refused(path + " cannot be read (" + failed.Err.Error() + "): write its whole path, or its path from the federation file's folder")
	}
	return file, err
}

func (a *applier) images(ctx context.Context) error {
	described, taken := map[string]bool{}, images.TakenNames(a.Before)
	for i, entry := range a.file.Images {
		c := a.file.check.In("images").Item(i)
		image := entry.Check(c)
		c.In("name").Unique(described, image.Name)
		taken.Use(c.In("name"), image.Name)
		m, merged := a.merger(c, "image "+image.Name), images.SpecOf(&image)
		if stored := a.Before.ImageNamed(image.Name); stored == nil {
			m.adds(merged)
		} else {
			m.merge(&merged, images.SpecOf(stored), func(c check.Checker) { image = merged.Check(c) })
		}
		a.later(func() error { return a.putFiledImage(ctx, m, entry, &image, a.arrivals[i]) })
	}
	a.writes = append(a.writes, a.versionLocks...)
	return nil
}

// putFiledImage checks what only the sections written before it can settle, such as the names of classes.
func (a *applier) putFiledImage(ctx context.Context, m *merger, entry imageEntry, image *models.Image, arrival *disks.Arrival) error {
	c := m.c
	inv, err := a.Tx.Inventory(ctx)
	if err != nil {
		return err
	}
	images.CheckReferences(c, inv, image)
	if name := strings.TrimSpace(entry.Community); name != "" {
		community, err := a.Tx.CommunityNamed(ctx, check.Printable(name))
		if errors.Is(err, models.ErrNotFound) {
			c.In("community").Known(nil, "community", name)
			return nil
		} else if err != nil {
			return err
		}
		image.CommunityID = community.ID
	}
	// Otherwise a name in the file could publish the versions that members had added.
	if stored := inv.ImageNamed(image.Name); stored != nil && stored.CommunityID != image.CommunityID && len(stored.Versions) > 0 {
		c.In("community").Fail("image %s is open to others than this says, which cannot change while it has versions: give its community, if any, or choose another name", image.Name)
	}
	if c.Failed() {
		return nil
	}
	if err := images.Put(ctx, a.Edit, image); err != nil {
		return err
	}
	last, err := a.Tx.LastFiledDigest(ctx, image.ID)
	if err != nil {
		return err
	}
	if m.last != nil {
		last = m.last.Given["source"]
	}
	m.given["source"] = arrival.Digest
	// A version that was uploaded or deleted since must not be undone by a file that has not changed.
	if last == arrival.Digest && !a.Overwrite {
		if slices.ContainsFunc(image.Versions, func(v models.ImageVersion) bool { return v.Digest == last }) {
			a.keptArrivals = append(a.keptArrivals, arrival)
		}
		if latest := image.VersionFor(0); latest == nil || latest.Digest != last {
			a.keep("%s: its latest version is not the file's", m.label)
		}
		return nil
	}
	a.keptArrivals = append(a.keptArrivals, arrival)
	source := strings.TrimSpace(entry.Source)
	if !strings.Contains(source, "://") {
		source = filepath.Base(source)
	}
	_, err = images.PutVersion(ctx, a.Edit, image, arrival, disks.Shown(source), true)
	return err
}
