package libvirt

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

const sector = 512

// base is a version of an image as a host keeps it.
type base struct {
	models.ImageVersion
	volume, verified string
	// The version's bytes begin at offset, in a file of the given length.
	offset, length models.Bytes
}

func baseOf(mark string, version models.ImageVersion) base {
	name := imageName(mark, version.Digest)
	b := base{version, name + baseEnding, name + verifiedEnding, 0, version.Size}
	if version.Format == models.Raw {
		b.offset, b.length = padding, padding+(version.Size+sector-1)/sector*sector
	}
	return b
}

// Stage uploads a version, and reads it back to verify it, since libvirt cannot be asked for a digest.
func (d Driver) Stage(ctx context.Context, c site.Copy, content io.Reader) (bool, error) {
	return false, d.on(ctx, c.Site, c.Host, func(h *host) error {
		p, err := h.pool()
		if err != nil {
			return err
		}
		p.refresh()
		b := baseOf(c.Site.Mark, c.Version)
		if whole, err := p.holds(b); whole || err != nil {
			return err
		}
		if err := p.upload(b, content); err != nil {
			// If the connection is gone, the next attempt writes over what is left, or Unstage removes it.
			_ = p.remove(b.volume)
			return err
		}
		return p.reserve(b.verified, 0)
	})
}

func (p *pool) upload(b base, content io.Reader) error {
	if err := p.remove(b.verified, b.volume); err != nil {
		return err
	}
	p.refresh()
	if err := p.checkRoom(b.length); err != nil {
		return err
	}
	if err := p.reserve(b.volume, b.length); err != nil {
		return err
	}
	if err := p.write(b.volume, b.offset, b.Size, &exactReader{content, b.Size}); err != nil {
		return err
	}
	hash := sha256.New()
	if err := p.read(b.volume, b.offset, b.Size, hash); err != nil {
		return err
	}
	if digest := hex.EncodeToString(hash.Sum(nil)); digest != b.Digest {
		return fmt.Errorf("what arrived has the digest %s, not %s", digest, b.Digest)
	}
	return nil
}

// exactReader fails if content ends before its size.
type exactReader struct {
	content io.Reader
	left    models.Bytes
}

func (w *exactReader) Read(buffer []byte) (int, error) {
	n, err := w.content.Read(buffer)
	w.left -= models.Bytes(n)
	if errors.Is(err, io.EOF) && w.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (p *pool) holds(b base) (bool, error) {
	digests, err := p.digests()
	return slices.Contains(digests, b.Digest), err
}

// digests are those of the whole images. It is not nil.
func (p *pool) digests() ([]string, error) {
	images := imageName(p.host.site.Mark, "")
	names, err := p.names(images)
	digests := []string{}
	for _, name := range names {
		if image, verified := strings.CutSuffix(name, verifiedEnding); verified && slices.Contains(names, image+baseEnding) {
			digests = append(digests, strings.TrimPrefix(image, images))
		}
	}
	return digests, err
}

// Unstage refuses to take an image from under a guest.
func (d Driver) Unstage(ctx context.Context, c site.Copy, _ bool) error {
	return d.on(ctx, c.Site, c.Host, func(h *host) error {
		p, err := h.pool()
		if err != nil {
			return err
		}
		guests, err := h.guests()
		if err != nil {
			return err
		}
		b := baseOf(c.Site.Mark, c.Version)
		if i := slices.IndexFunc(guests, func(g *guest) bool { return g.tag.Mark == c.Site.Mark && g.tag.Digest == b.Digest }); i >= 0 {
			return fmt.Errorf("%s still runs on the image", guests[i].Name)
		}
		p.refresh() // libvirt has not heard of what a relay left unfinished.
		return p.remove(b.verified, b.volume)
	})
}
