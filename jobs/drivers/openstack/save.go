package openstack

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imagedata"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"github.com/berth-portal/berth/models"
)

// Save has Nova put a snapshot in Glance, and takes it from there.
func (d *Driver) Save(ctx context.Context, at models.Site, _ models.Host, m models.Machine, keep func(io.Reader, models.Bytes) error) error {
	if err := at.Halt(); err != nil {
		return err
	}
	c, err := d.connect(ctx, at)
	if err != nil {
		return err
	}
	name := m.Name + "-saved"
	defer func() {
		// By name, so that the snapshot of a worker that died goes too.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		left, _ := all(ctx, images.List(c.glance, images.ListOpts{Name: name, Owner: c.project}), images.ExtractImages)
		_ = c.deleteImages(ctx, left)
	}()
	id, err := servers.CreateImage(ctx, c.nova, m.ServerID, servers.CreateImageOpts{Name: name}).ExtractImageID()
	if err != nil {
		return failed("snapshot server "+m.Name, err)
	}
	size, err := c.awaitSnapshot(ctx, id, m.ServerID)
	if err != nil {
		return err
	}
	disk, err := imagedata.Download(ctx, c.glance, id).Extract()
	if err != nil {
		return failed("download the snapshot", err)
	}
	defer func() { _ = disk.Close() }()
	return keep(disk, size)
}

func (c *cloud) awaitSnapshot(ctx context.Context, id, server string) (size models.Bytes, err error) {
	ctx, cancel := context.WithTimeout(ctx, 6*time.Hour)
	defer cancel()
	err = gophercloud.WaitFor(ctx, func(ctx context.Context) (bool, error) {
		// The server is read first: once its task is over, the image is as it will stay.
		s, err := servers.Get(ctx, c.nova, server).Extract()
		if err != nil {
			return false, failed("read the server", err)
		}
		image, err := images.Get(ctx, c.glance, id).Extract()
		switch {
		case err != nil:
			return false, failed("read the snapshot, which Nova deletes if it fails", err)
		case image.Status == images.ImageStatusActive:
			size = models.Bytes(image.SizeBytes)
			return true, nil
		case s.TaskState == "" && image.Status == images.ImageStatusQueued:
			return false, errors.New("the cloud has stored nothing of the machine's disk; ask the site's operators")
		}
		return false, nil
	})
	return size, err
}
