package openstack

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/aggregates"

	"github.com/berth-portal/berth/scheduler/site"
)

// precache asks Nova to fetch an image to one host. Nova takes that request only for an aggregate,
// so one is made for it. It has no metadata, and so no bearing on where servers go.
func (c *cloud) precache(ctx context.Context, cp site.Copy, imageID string) error {
	if err := c.deleteAggregate(ctx, cp); err != nil {
		return err
	}
	aggregate, err := aggregates.Create(ctx, c.nova, aggregates.CreateOpts{Name: c.aggregateName(cp)}).Extract()
	if err != nil {
		return failed("create an aggregate", err)
	}
	if err = aggregates.AddHost(ctx, c.nova, aggregate.ID, aggregates.AddHostOpts{Host: cp.Host.Name}).Err; err == nil {
		body := map[string]any{"cache": []map[string]string{{"id": imageID}}}
		url := c.nova.ServiceURL("os-aggregates", strconv.Itoa(aggregate.ID), "images")
		_, err = c.nova.Post(ctx, url, body, nil, &gophercloud.RequestOpts{OkCodes: []int{202}}) //nolint:bodyclose // gophercloud closes it.
	}
	return errors.Join(failed("pre-cache the image on "+cp.Host.Name, err), c.deleteAggregate(ctx, cp))
}

func (c *cloud) aggregateName(cp site.Copy) string {
	return c.imageName(&cp.Version) + "-" + cp.Host.Name
}

func (c *cloud) deleteAggregate(ctx context.Context, cp site.Copy) error {
	list, err := all(ctx, aggregates.List(c.nova), aggregates.ExtractAggregates)
	i := slices.IndexFunc(list, func(a aggregates.Aggregate) bool { return a.Name == c.aggregateName(cp) })
	if err != nil || i < 0 {
		return failed("list aggregates", err)
	}
	for _, host := range list[i].Hosts {
		err = errors.Join(err, unlessGone(aggregates.RemoveHost(ctx, c.nova, list[i].ID, aggregates.RemoveHostOpts{Host: host}).Err))
	}
	return failed("delete an aggregate", errors.Join(err, unlessGone(aggregates.Delete(ctx, c.nova, list[i].ID).Err)))
}
