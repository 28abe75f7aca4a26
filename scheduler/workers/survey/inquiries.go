package survey

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
)

// Ask has a worker put a question to a site. The answer comes with the site's Condition.
func (s *Service) Ask(ctx context.Context, actor models.Actor, siteName string, question models.Question) error {
	_, at, err := s.operated(ctx, actor, siteName)
	if err != nil {
		return err
	}
	return s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.Inquire(ctx, at.ID, question, s.Calendar.Now()); err != nil {
			return err
		}
		return tx.WakeSiteDuty(ctx, at, models.DutySurvey, s.Calendar.Now())
	})
}

func (p *pass) answer(ctx context.Context, question models.Question) error {
	inquiry, err := p.Store.Inquiry(ctx, p.site.ID, question)
	if err != nil || !inquiry.Waiting() {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	if question == models.TestConnection {
		inquiry.Checks = p.surveyor.Test(limited, *p.site, p.hosts)
	} else if inquiry.Hosts, err = p.surveyor.Discover(limited, *p.site, p.hosts); err != nil {
		inquiry.Hosts, inquiry.Problem = nil, clipped(err.Error())
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	inquiry.AnsweredAt = p.Calendar.Now()
	return p.Store.Transaction(ctx, func(tx *store.Store) error { return tx.AnswerInquiry(ctx, inquiry) })
}

// Adopt adds or updates the hosts that one discovery found to differ: all of them, or the one named.
func (s *Service) Adopt(ctx context.Context, actor models.Actor, siteName string, serial int, only string) (report models.InventoryReport, err error) {
	inv, at, err := s.operated(ctx, actor, siteName)
	if err != nil {
		return report, err
	}
	discovery, err := s.Store.Inquiry(ctx, at.ID, models.DiscoverHosts)
	if err != nil {
		return report, err
	}
	if discovery == nil || discovery.Waiting() || discovery.Serial != serial {
		return report, models.Conflict("that is not the latest discovery; look at the site's page again")
	}
	var hosts []models.Host
	for _, finding := range findings(inv, discovery) {
		if finding.Found != nil && (only == "" || only == finding.Found.Name) {
			hosts = append(hosts, *finding.Found)
		}
	}
	return s.Sites.AdoptHosts(ctx, actor, at.Name, hosts)
}

// findings compares a discovery with the inventory as it is now.
func findings(inv *models.Inventory, discovery *models.Inquiry) (list []display.HostFinding) {
	if discovery == nil || discovery.Waiting() || discovery.Problem != "" {
		return nil
	}
	hosts := inv.Hosts(inv.HostsAt(discovery.SiteID))
	unlisted := make(map[string]*models.Host, len(hosts))
	for i := range hosts {
		unlisted[hosts[i].Name] = &hosts[i]
	}
	for _, found := range discovery.Hosts {
		known := unlisted[found.Name]
		delete(unlisted, found.Name)
		if known != nil {
			found = updated(*known, found)
		}
		if known == nil || !reflect.DeepEqual(*known, found) {
			list = append(list, display.HostFinding{Known: known, Found: &found})
		}
	}
	for _, host := range hosts {
		if unlisted[host.Name] != nil {
			list = append(list, display.HostFinding{Known: &host})
		}
	}
	return list
}

// updated keeps whatever an operator has said of a host and the site does not tell.
func updated(host, found models.Host) models.Host {
	host.Cores, host.Memory, host.Bandwidth = cmp.Or(found.Cores, host.Cores), cmp.Or(found.Memory, host.Memory), cmp.Or(found.Bandwidth, host.Bandwidth)
	host.CPUModel, host.GPUModel, host.Speed = cmp.Or(found.CPUModel, host.CPUModel), cmp.Or(found.GPUModel, host.GPUModel), cmp.Or(found.Speed, host.Speed)
	host.Fabric, host.Subnet = cmp.Or(found.Fabric, host.Fabric), cmp.Or(found.Subnet, host.Subnet)
	host.Settings.URI = cmp.Or(host.Settings.URI, found.Settings.URI)
	if found.NUMANodes > 0 && found.NUMANodes != max(1, host.NUMANodes) {
		host.NUMANodes = found.NUMANodes
	}
	if found.GPUs > 0 {
		host.GPUs, host.Settings.GPUAddresses = found.GPUs, found.Settings.GPUAddresses
	}
	if labels := slices.Compact(slices.Sorted(slices.Values(slices.Concat(host.Labels, found.Labels)))); len(labels) > len(host.Labels) {
		host.Labels = labels
	}
	return host
}
