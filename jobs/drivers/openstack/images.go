package openstack

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imagedata"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"golang.org/x/sync/semaphore"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// keyDigest is set last, once Glance's copy is verified. An image without it is never booted.
	keyDigest      = "berth_sha256"
	cleanUpTimeout = 10 * time.Second
)

// Stage puts the version in Glance unless it is there, and asks Nova to fetch it to the host.
func (d *Driver) Stage(ctx context.Context, cp site.Copy, content io.Reader) (requested bool, err error) {
	var id string
	c, err := d.withImage(ctx, cp, func(c *cloud, found []images.Image) (err error) {
		id = verified(found, &cp.Version)
		if id != "" {
			return nil
		}
		if err = c.deleteImages(ctx, found); err == nil {
			id, err = c.upload(ctx, &cp.Version, content)
		}
		return err
	})
	if err == nil {
		err = c.precache(ctx, cp, id)
	}
	return err == nil, err
}

// Unstage deletes Glance's copy with the last host's. Nova clears its hosts' caches by itself.
func (d *Driver) Unstage(ctx context.Context, cp site.Copy, last bool) error {
	_, err := d.withImage(ctx, cp, func(c *cloud, found []images.Image) error {
		if err := c.deleteAggregate(ctx, cp); err != nil || !last {
			return err
		}
		return c.deleteImages(ctx, found)
	})
	return err
}

// withImage gives one caller at a time what Glance has of a version. A lock in this process
// is enough, since one worker at a time has the duty of staging a site.
func (d *Driver) withImage(ctx context.Context, cp site.Copy, use func(*cloud, []images.Image) error) (*cloud, error) {
	c, err := d.connect(ctx, cp.Site)
	if err != nil {
		return nil, err
	}
	name := c.imageName(&cp.Version)
	stored, _ := d.uploads.LoadOrStore(name, semaphore.NewWeighted(1))
	lock := stored.(*semaphore.Weighted)
	if err := lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer lock.Release(1)
	found, err := c.listImages(ctx, name)
	if err != nil {
		return nil, err
	}
	return c, use(c, found)
}

// imageName has the version's ID, since two versions with one digest are removed at different times.
func (c *cloud) imageName(v *models.ImageVersion) string {
	return fmt.Sprintf("%s-image-%d-%.12s", c.mark, v.ID, v.Digest)
}

// listImages gives Berth's images of one name, or all of them.
func (c *cloud) listImages(ctx context.Context, name string) ([]images.Image, error) {
	found, err := all(ctx, images.List(c.glance, images.ListOpts{Name: name, Owner: c.project, Tags: []string{c.mark}}), images.ExtractImages)
	return found, failed("list images", err)
}

// digestOf is empty for an image that is not whole.
func digestOf(image images.Image) (digest string) {
	if image.Status == images.ImageStatusActive {
		digest, _ = image.Properties[keyDigest].(string)
	}
	return digest
}

func verified(found []images.Image, v *models.ImageVersion) (id string) {
	if i := slices.IndexFunc(found, func(image images.Image) bool { return digestOf(image) == v.Digest }); i >= 0 {
		return found[i].ID
	}
	return ""
}

func (c *cloud) imageID(ctx context.Context, v *models.ImageVersion) (string, error) {
	found, err := c.listImages(ctx, c.imageName(v))
	id := verified(found, v)
	if err == nil && id == "" {
		err = fmt.Errorf("image %s is not in Glance", v)
	}
	return id, err
}

func (c *cloud) upload(ctx context.Context, v *models.ImageVersion, content io.Reader) (id string, err error) {
	image, err := images.Create(ctx, c.glance, images.CreateOpts{
		Name: c.imageName(v), Tags: []string{c.mark}, Visibility: new(images.ImageVisibilityPrivate),
		ContainerFormat: "bare", DiskFormat: string(v.Format), Properties: map[string]string{"berth_image": v.String()},
	}).Extract()
	if err != nil {
		return "", failed("create an image", err)
	}
	if err := c.fill(ctx, image.ID, v, content); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		return "", errors.Join(err, c.deleteImages(ctx, []images.Image{*image}))
	}
	return image.ID, nil
}

// fill proves two things: that what was sent has the version's digest, and that Glance has what was sent.
func (c *cloud) fill(ctx context.Context, id string, v *models.ImageVersion, content io.Reader) error {
	sent := map[string]hash.Hash{"sha256": sha256.New(), "sha512": sha512.New()}
	if err := imagedata.Upload(ctx, c.glance, id, io.TeeReader(content, io.MultiWriter(sent["sha256"], sent["sha512"]))).Err; err != nil {
		return failed("upload to Glance", err)
	}
	image, err := images.Get(ctx, c.glance, id).Extract()
	if err != nil {
		return failed("read the image back", err)
	}
	algorithm, _ := image.Properties["os_hash_algo"].(string)
	switch sum := func(algorithm string) string { return hex.EncodeToString(sent[algorithm].Sum(nil)) }; {
	case sum("sha256") != v.Digest:
		return fmt.Errorf("what was sent of %s has the digest %s, not %s", v, sum("sha256"), v.Digest)
	case sent[algorithm] == nil:
		return fmt.Errorf("images are hashed with %q: set Glance's hashing_algorithm to sha512 or sha256", algorithm)
	case image.Properties["os_hash_value"] != sum(algorithm):
		return fmt.Errorf("the copy of %s in Glance differs from what was sent", v)
	}
	mark := images.UpdateImageProperty{Op: images.AddOp, Name: keyDigest, Value: v.Digest}
	return failed("mark the image as verified", images.Update(ctx, c.glance, id, images.UpdateOpts{mark}).Err)
}

func (c *cloud) deleteImages(ctx context.Context, list []images.Image) (err error) {
	for _, image := range list {
		err = errors.Join(err, failed("delete image "+image.Name, unlessGone(images.Delete(ctx, c.glance, image.ID).Err)))
	}
	return err
}
