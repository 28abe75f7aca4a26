package openstack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"

	"github.com/berth-portal/berth/scheduler/site"
)

// onHost asks for a host in the way that leaves Nova's own checks in force.
type onHost struct {
	servers.CreateOpts
	host string
}

func (o onHost) ToServerCreateMap() (map[string]any, error) {
	body, err := o.CreateOpts.ToServerCreateMap()
	if err == nil {
		body["server"].(map[string]any)["host"] = o.host
	}
	return body, err
}

func (c *cloud) boot(ctx context.Context, work site.Work, slots []site.Slot) (err error) {
	if len(slots) == 0 {
		return nil
	}
	request, err := c.requestFor(ctx, work)
	if err != nil {
		return err
	}
	// Workers need not reach Placement. If they cannot, a host is taken to have shared cores, as most do.
	stocks, _ := c.resources(ctx, func(host string) bool {
		return slices.ContainsFunc(slots, func(slot site.Slot) bool { return slot.Host.Name == host })
	})
	// A server keeps a copy of its flavour, so each is needed only for the length of this call.
	made := map[flavour]string{}
	defer func() {
		for id := range maps.Values(made) {
			err = errors.Join(err, c.deleteFlavour(ctx, id))
		}
	}()
	for _, slot := range slots {
		request.Name = c.slotName(work.UID, work.Part, slot.Rank)
		f := flavourFor(slot, work.Image, c.settings).fitTo(stocks[slot.Host.Name])
		if made[f] == "" {
			made[f] = request.Name
			if err := c.createFlavour(ctx, request.Name, f); err != nil {
				return err
			}
		}
		if request.UserData, err = userData(work, slot.Script); err != nil {
			return err
		}
		request.FlavorRef = made[f]
		request.Metadata = map[string]string{
			keyUID: work.UID, keyPart: strconv.Itoa(work.Part), keyRank: strconv.Itoa(slot.Rank), keyHost: slot.Host.Name,
		}
		if err := servers.Create(ctx, c.nova, onHost{request, slot.Host.Name}, nil).Err; err != nil {
			return failed("boot a server on "+slot.Host.Name, err)
		}
	}
	return nil
}

// requestFor gives what is the same for all the work's servers.
func (c *cloud) requestFor(ctx context.Context, work site.Work) (request servers.CreateOpts, err error) {
	// A config drive reaches a guest that has no network, or no metadata service.
	request = servers.CreateOpts{Tags: []string{c.mark, bookingTag(work.UID)}, Networks: "none", ConfigDrive: new(true)}
	if work.Image == nil {
		return request, errNoImage
	}
	if request.ImageRef, err = c.imageID(ctx, work.Image); err != nil || c.settings.Network == "" {
		return request, err
	}
	if c.settings.SecurityGroup != "" {
		request.SecurityGroups = []string{c.settings.SecurityGroup}
	}
	network, err := c.networkID(ctx)
	request.Networks = []servers.Network{{UUID: network}}
	return request, err
}

func (c *cloud) networkID(ctx context.Context) (string, error) {
	neutron, err := openstack.NewNetworkV2(c.provider, c.endpoints)
	if err != nil {
		return "", failed("find Neutron", err)
	}
	name := c.settings.Network
	for _, filter := range []networks.ListOpts{{ID: name}, {Name: name}} {
		switch found, err := all(ctx, networks.List(neutron, filter), networks.ExtractNetworks); {
		case err != nil:
			return "", failed("list networks", err)
		case len(found) == 1:
			return found[0].ID, nil
		case len(found) > 1:
			return "", fmt.Errorf("%d networks are called %s", len(found), name)
		}
	}
	return "", fmt.Errorf("there is no network %s", name)
}
