package sites

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// FindHosts gives the hosts of a site that a host list names. If it names any
// other, or a retired one, the error is Invalid at the given field.
func FindHosts(inv *models.Inventory, site *models.Site, field, list string) (models.HostSet, error) {
	c := check.New()
	hosts := hostsOf(c.In(field), inv, site, list)
	return hosts, c.Err()
}

// FindPastHosts is FindHosts for the record of what has been, in which retired ones have their place.
func FindPastHosts(inv *models.Inventory, site *models.Site, field, list string) (models.HostSet, error) {
	c := check.New()
	hosts := hostsAmong(c.In(field), inv.AllHostIDs(site.ID), site, list)
	return hosts, c.Err()
}

func hostsOf(c check.Checker, inv *models.Inventory, site *models.Site, list string) models.HostSet {
	return hostsAmong(c, hostIDs(inv, site), site, list)
}

func hostsAmong(c check.Checker, byName map[string]models.ID, site *models.Site, list string) models.HostSet {
	var ids []models.ID
	var unknown []string
	for _, name := range c.HostNames(list, map[string]bool{}) {
		if id, found := byName[name]; found {
			ids = append(ids, id)
		} else {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		c.Fail("there is no %s at %s: check the names, leading zeros included", check.HostListText(unknown), site.Name)
	}
	return models.HostsOf(ids...)
}

// hostIDs indexes a site's hosts that are not retired.
func hostIDs(inv *models.Inventory, site *models.Site) map[string]models.ID {
	byName := map[string]models.ID{}
	for id := range inv.HostsAt(site.ID).All() {
		byName[inv.Host(id).Name] = id
	}
	return byName
}
