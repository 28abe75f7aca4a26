package inventory

import (
	"context"
	"reflect"
	"slices"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

// AdoptHosts adds or updates hosts as a site has described them, within the limits of typed ones.
// Their settings are taken too, so they must come from a driver and never through HTTP.
func (s *Service) AdoptHosts(ctx context.Context, actor models.Actor, siteName string, hosts []models.Host) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit, _ checker, site *models.Site) error {
		var groups []hostGroup
		names := hostIDs(e.before, site)
		taken := newTakenNames("host", e.before.AllHostNames(site.ID))
		for _, host := range hosts {
			c := newChecker()
			taken.use(c, host.Name)
			if expanded, err := hostlist.Expand(host.Name, 1); err != nil || !slices.Equal(expanded, []string{host.Name}) {
				c.fail("a host list cannot hold its name")
			}
			group := hostGroup{[]string{host.Name}, HostsSpecOf(host.Hardware).checkHardware(c), &host.Settings}
			if err := c.err(); err != nil {
				return models.Conflictf("%q cannot be taken as the site describes it (%s); take the others one by one", host.Name, err)
			}
			names[host.Name] = host.ID
			if n := len(groups) - 1; n >= 0 && sameHardware(groups[n].Hardware, group.Hardware) && reflect.DeepEqual(groups[n].settings, group.settings) {
				groups[n].names = append(groups[n].names, host.Name)
			} else {
				groups = append(groups, group)
			}
		}
		if len(names) > maxHosts {
			return models.Conflictf("a site has at most %d hosts", maxHosts)
		}
		return e.putHosts(ctx, site, groups)
	})
}

// HostsSpecOf writes hardware as an operator would type it, leaving out what is not known.
func HostsSpecOf(h models.Hardware) HostsSpec {
	spec := HostsSpec{
		Cores: strconv.Itoa(h.Cores), Memory: h.Memory.String(), GPUs: strconv.Itoa(h.GPUs),
		GPUModel: h.GPUModel, CPUModel: h.CPUModel, Fabric: h.Fabric, Subnet: h.Subnet, Labels: h.Labels,
	}
	if h.Speed != 0 {
		spec.Speed = strconv.FormatFloat(h.Speed, 'f', -1, 64)
	}
	if h.Bandwidth != 0 {
		spec.Network = h.Bandwidth.String()
	}
	if h.NUMANodes != 0 {
		spec.NUMANodes = strconv.Itoa(h.NUMANodes)
	}
	return spec
}
