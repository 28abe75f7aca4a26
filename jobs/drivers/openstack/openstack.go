// Package openstack boots machines on the Nova hosts that Berth has chosen, from
// images that it puts in Glance. All that it knows of them it reads from the
// cloud, so any process can carry on from another.
package openstack

import (
	"context"
	"errors"
	"sync"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Driver serves any number of sites. Its zero value is ready, and must not be copied.
type Driver struct {
	// clouds keeps a login for each site's settings.
	clouds sync.Map
	// uploads has a lock for each image, since the calls for a site's hosts come together.
	uploads sync.Map
}

// Start boots the slots that have no server in their place, and migrates those that ask for it.
func (d *Driver) Start(ctx context.Context, work site.Work) error {
	if err := work.Site.Halt(); err != nil {
		return err
	}
	c, found, err := d.serversOf(ctx, work)
	if err != nil {
		return err
	}
	var missing []site.Slot
	for _, slot := range work.Slots {
		own, surplus := found.in(slot)
		err = errors.Join(err, c.deleteServers(ctx, surplus))
		switch {
		case own == nil && len(found) == 0:
			missing = append(missing, slot)
		case own == nil:
			lacks, problem := c.lacks(ctx, work, slot)
			err = errors.Join(err, problem)
			if lacks {
				missing = append(missing, slot)
			}
		case own.awaitsMigration(slot):
			err = errors.Join(err, c.migrate(ctx, own, slot.Host.Name))
		}
	}
	return errors.Join(err, c.boot(ctx, work, missing))
}

// Observe reports a machine for each slot that has a server, and as gone one that others have deleted.
func (d *Driver) Observe(ctx context.Context, work site.Work) (models.Observation, error) {
	c, found, err := d.serversOf(ctx, work)
	if err != nil {
		return models.Observation{}, err
	}
	return c.observe(ctx, work, found)
}

// Stop deletes the work's servers, wherever they are. Nova does that in its own time.
func (d *Driver) Stop(ctx context.Context, work site.Work) (models.Observation, error) {
	if err := work.Site.Halt(); err != nil {
		return models.Observation{Present: true}, err
	}
	c, found, err := d.serversOf(ctx, work)
	if err != nil {
		return models.Observation{}, err
	}
	last, err := c.observe(ctx, work, found)
	if err != nil {
		return last, err
	}
	for i, m := range last.Machines {
		if m.State != models.Gone && m.State != models.Unreachable {
			last.Machines[i].State = models.Stopping
		}
	}
	return models.Observation{Present: last.Present, Machines: last.Machines}, c.deleteServers(ctx, found)
}

// Warn has Nova press each running server's power button.
func (d *Driver) Warn(ctx context.Context, work site.Work) error {
	if err := work.Site.Halt(); err != nil {
		return err
	}
	c, found, err := d.serversOf(ctx, work)
	for _, s := range found {
		if s.Status == "ACTIVE" && s.TaskState == "" {
			err = errors.Join(err, failed("stop server "+s.Name, unlessGone(servers.Stop(ctx, c.nova, s.ID).Err)))
		}
	}
	return err
}

func (d *Driver) serversOf(ctx context.Context, work site.Work) (*cloud, serverList, error) {
	c, err := d.connect(ctx, work.Site)
	if err != nil {
		return nil, nil, err
	}
	found, err := c.serversOf(ctx, work.UID, work.Part)
	if err != nil {
		return nil, nil, err
	}
	unlisted, err := c.unlisted(ctx, work, found)
	return c, append(unlisted, found...), err
}
