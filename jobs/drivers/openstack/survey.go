package openstack

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Survey reports no contention, of which Nova tells nothing.
func (d *Driver) Survey(ctx context.Context, s models.Site, hosts []models.Host) (survey site.Survey, err error) {
	c, err := d.connect(ctx, s)
	if err != nil {
		return survey, err
	}
	if survey.Hosts, err = c.hostReports(ctx, hosts); err != nil {
		return survey, err
	}
	if survey.Made, err = c.leftFlavours(ctx); err != nil {
		return survey, err
	}
	known := map[string]bool{}
	for _, host := range hosts {
		known[host.Name] = true
	}
	// Given a page size, Nova leaves out a cell that is down. Otherwise it tries to list stubs of its servers, at which Zed fails.
	list, err := c.listServers(ctx, servers.ListOpts{AllTenants: true, Limit: 1000})
	for _, server := range list {
		if own := c.own(server); own != nil {
			survey.Made = append(survey.Made, own.made)
		} else if known[server.Host] {
			survey.Foreign = append(survey.Foreign, site.Foreign{Host: server.Host, Name: brief(cmp.Or(server.Name, server.ID))})
		}
	}
	return survey, err
}

// Remove spares a server of the same slot on another host, which is the one that replaced it.
func (d *Driver) Remove(ctx context.Context, s models.Site, _ []models.Host, made site.Made) error {
	if err := s.Halt(); err != nil {
		return err
	}
	c, err := d.connect(ctx, s)
	if err != nil {
		return err
	}
	found, err := c.serversOf(ctx, made.UID, made.Part)
	found = slices.DeleteFunc(found, func(s *server) bool {
		return s.made.Rank != made.Rank || s.Host != made.Host && s.host() != made.Host
	})
	if err == nil && made.Host == "" {
		err = c.deleteFlavour(ctx, c.slotName(made.UID, made.Part, made.Rank))
	}
	return errors.Join(err, c.deleteServers(ctx, found))
}

// computeService stands in for gophercloud's type, which cannot read one from a cell that is down, since that has no ID.
type computeService struct {
	Host, State, Status string
	ForcedDown          bool   `json:"forced_down"`
	DisabledReason      string `json:"disabled_reason"`
}

func (c *cloud) hostReports(ctx context.Context, hosts []models.Host) ([]site.HostReport, error) {
	var list struct{ Services []computeService }
	if _, err := c.nova.Get(ctx, c.nova.ServiceURL("os-services")+"?binary=nova-compute", &list, nil); err != nil { //nolint:bodyclose // gophercloud closes it.
		return nil, failed("list compute services", err)
	}
	byHost := map[string]computeService{}
	for _, service := range list.Services {
		byHost[service.Host] = service
	}
	reports := make([]site.HostReport, len(hosts))
	for i, host := range hosts {
		service, known := byHost[host.Name]
		reports[i].Name = host.Name
		switch {
		case !known:
			reports[i].Down = "Nova has no compute service on a host of this name"
		case service.Status == statusUnknown:
			// Its servers most likely run on, and would be replaced if it were marked down.
			reports[i].Drained = "It takes no new servers, since " + cellDown
		case service.ForcedDown:
			reports[i].Down = "Its compute service has been forced down"
		case service.State != "up":
			reports[i].Down = "Its compute service has stopped reporting to Nova"
		}
		if service.Status == "disabled" {
			reports[i].Drained = "Disabled in Nova: " + cmp.Or(brief(service.DisabledReason), "no reason was given")
		}
	}
	return reports, nil
}
