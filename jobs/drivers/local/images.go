package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// lendScript runs as the site's account, with the image as its input.
const lendScript = `umask 077; mkdir -p "$1" && [ -O "$1" ] && [ ! -L "$1" ] && cd "$1" &&
	{ [ -e image ] || { cat >part && mv part image; }; }`

func (d Driver) copyPath(s models.Site, host models.Host, digest string) string {
	return filepath.Join(d.Folder, "images", cmp.Or(s.Folder, s.Name), host.Name, digest)
}

// Stage writes an image into the host's folder, where it gets its name once it has proved whole.
func (d Driver) Stage(_ context.Context, c site.Copy, content io.Reader) (requested bool, err error) {
	path := d.copyPath(c.Site, c.Host, c.Version.Digest)
	err = os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = removeBeginningWith(path + ".")
	}
	if err == nil {
		err = writeVerified(path, content, c.Version.Digest)
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = site.ErrNoSpace
	}
	return false, err
}

func writeVerified(path string, content io.Reader, digest string) error {
	part, err := os.CreateTemp(filepath.Dir(path), digest+".")
	if err != nil {
		return err
	}
	defer func() { _, _ = part.Close(), os.Remove(part.Name()) }()
	hash := sha256.New()
	if _, err := io.CopyBuffer(io.MultiWriter(part, hash), content, make([]byte, 256<<10)); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != digest {
		return fmt.Errorf("the copy's SHA-256 is %s, not %s", got, digest)
	}
	if err := part.Chmod(0o400); err != nil {
		return err
	}
	if err := part.Sync(); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

// Unstage removes a copy, and what a killed worker left of one.
func (d Driver) Unstage(_ context.Context, c site.Copy, _ bool) error {
	return removeBeginningWith(d.copyPath(c.Site, c.Host, c.Version.Digest))
}

func removeBeginningWith(path string) error {
	folder, prefix := filepath.Split(path)
	entries, err := os.ReadDir(folder)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			err = errors.Join(err, os.RemoveAll(folder+entry.Name()))
		}
	}
	return err
}

// lentFolder is where a separate account, which cannot enter Berth's data folder, has a part's image. It is empty if none is lent.
func lentFolder(work site.Work) string {
	if work.Image == nil || work.Launches == nil || work.Site.Settings.Local.User == "" {
		return ""
	}
	return fmt.Sprintf("/var/tmp/berth-%s-%d", work.UID, work.Part)
}

// imagePath is where a slot's process finds the image, if the part has one.
func (d Driver) imagePath(work site.Work, slot site.Slot) string {
	if lent := lentFolder(work); lent != "" {
		return filepath.Join(lent, "image")
	}
	if work.Image == nil {
		return ""
	}
	return d.copyPath(work.Site, slot.Host, work.Image.Digest)
}

// lendImage has the site's account make a copy that nobody else on the machine can read.
func (d Driver) lendImage(ctx context.Context, work site.Work) error {
	if lentFolder(work) == "" {
		return nil
	}
	image, err := os.Open(d.copyPath(work.Site, work.Slots[0].Host, work.Image.Digest))
	if err != nil {
		return err
	}
	defer func() { _ = image.Close() }()
	cmd := shell(ctx, work.Site.Settings.Local.User, nil, lendScript, lentFolder(work))
	cmd.Stdin = image
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("copy the image to %s: %w: %s", lentFolder(work), err, output)
	}
	return nil
}

func (d Driver) takeImageBack(ctx context.Context, work site.Work) error {
	if _, err := os.Lstat(lentFolder(work)); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if output, err := shell(ctx, work.Site.Settings.Local.User, nil, `rm -rf -- "$1"`, lentFolder(work)).CombinedOutput(); err != nil {
		return fmt.Errorf("remove %s: %w: %s", lentFolder(work), err, output)
	}
	return nil
}
