package sites

import (
	"context"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// AdoptHosts adds or updates hosts as a site has described them, within the limits of typed ones.
// Their settings are taken too, so they must come from a driver and never through HTTP.
func (s *Service) AdoptHosts(ctx context.Context, actor models.Actor, siteName string, hosts []models.Host) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit.Edit, _ check.Checker, site *models.Site) error {
		var groups []HostGroup
		names := hostIDs(e.Before, site)
		taken := edit.NewTakenNames("host", e.Before.AllHostNames(site.ID))
		for _, host := range hosts {
			c := check.New()
			taken.Use(c, host.Name)
			if !IsHostName(host.Name) {
				c.Fail("a host list cannot hold its name")
			}
			group := HostGroup{[]string{host.Name}, HostsSpecOf(host.Hardware).CheckHardware(c), &host.Settings}
			if err := c.Err(); err != nil {
				return models.Conflictf("%q cannot be taken as the site describes it (%s); take the others one by one", host.Name, err)
			}
			names[host.Name] = host.ID
			if n := len(groups) - 1; n >= 0 && SameHardware(groups[n].Hardware, group.Hardware) && reflect.DeepEqual(groups[n].Settings, group.Settings) {
				groups[n].Names = append(groups[n].Names, host.Name)
			} else {
				groups = append(groups, group)
			}
		}
		if len(names) > check.MaxHosts {
			return models.Conflictf("a site has at most %d hosts", check.MaxHosts)
		}
		return PutHosts(ctx, e, site, groups)
	})
}

// IsHostName reports whether a host list can hold a name.
func IsHostName(name string) bool {
	expanded, err := hostlist.Expand(name, 1)
	return err == nil && slices.Equal(expanded, []string{name})
}
