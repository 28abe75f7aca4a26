package inventory

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// AddSite adds a manual site. Any other driver runs commands, and needs the federation file.
func (s *Service) AddSite(ctx context.Context, actor models.Actor, spec SiteSpec) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.IsOperator(), func(e *edit, c checker) error {
		site := spec.check(c)
		spec.checkQueue(c, &site)
		if err := e.checkNewName(ctx, c, "site", site.Name); err != nil {
			return err
		}
		if err := c.err(); err != nil {
			return err
		}
		return e.putSite(ctx, &site)
	})
}

// EditSite changes the site that the spec names. Its driver and the driver's settings stay.
func (s *Service) EditSite(ctx context.Context, actor models.Actor, spec SiteSpec) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, spec.Name, func(e *edit, c checker, stored *models.Site) error {
		site := spec.check(c)
		site.Driver, site.Settings = stored.Driver, stored.Settings
		spec.checkQueue(c, &site)
		if err := c.err(); err != nil {
			return err
		}
		return e.putSite(ctx, &site)
	})
}

// AddHosts adds hosts to a site, or brings retired ones back.
func (s *Service) AddHosts(ctx context.Context, actor models.Actor, siteName string, spec HostsSpec) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit, c checker, site *models.Site) error {
		group := hostGroup{c.in("names").hostNames(strings.Join(spec.Names, ","), map[string]bool{}), spec.checkHardware(c), nil}
		present := hostIDs(e.before, site)
		if taken := slices.DeleteFunc(slices.Clone(group.names), func(name string) bool { return present[name] == 0 }); len(taken) > 0 {
			c.in("names").fail("leave out %s, which %s has already", listed(taken), site.Name)
		}
		stored := e.before.AllHostNames(site.ID)
		newTakenNames("host", stored).useAll(c.in("names"), group.names)
		c.in("names").refuseDoubts(rangeDoubts(stored, group.names), strings.Join(spec.Names, ","), group.names)
		if site.Driver == models.DriverLibvirt {
			c.in("names").fail("a libvirt host needs an address, which only the federation file may give: add it there, or discover it")
		}
		if len(present)+len(group.names) > maxHosts {
			c.in("names").fail("a site has at most %d hosts", maxHosts)
		}
		if err := c.err(); err != nil {
			return err
		}
		return e.putHosts(ctx, site, []hostGroup{group})
	})
}

// EditHosts gives some of a site's hosts other hardware.
func (s *Service) EditHosts(ctx context.Context, actor models.Actor, siteName string, spec HostsSpec) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit, c checker, site *models.Site) error {
		hosts, hardware := c.in("names").hostsOf(e.before, site, strings.Join(spec.Names, ",")), spec.checkHardware(c)
		if err := c.err(); err != nil {
			return err
		}
		return e.putHosts(ctx, site, []hostGroup{{e.before.HostNames(hosts), hardware, nil}})
	})
}

// RemoveHosts retires the hosts of a host list, or answers *models.InUse.
func (s *Service) RemoveHosts(ctx context.Context, actor models.Actor, siteName, list string) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit, c checker, site *models.Site) error {
		hosts := c.in("names").hostsOf(e.before, site, list)
		if err := c.err(); err != nil {
			return err
		}
		names := listed(e.before.HostNames(hosts))
		holds := slices.DeleteFunc(slices.Collect(e.tx.Snapshot().HostHolds(site.ID, e.fromNow())),
			func(h *models.Hold) bool { return h.Hosts.Shared(hosts) == 0 })
		if err := e.refuseIfNeeded(ctx, names, holds, e.needsHosts(hosts)); err != nil {
			return err
		}
		e.note("Retired %s at %s: %s", models.Count(hosts.Len(), "host"), site.Name, names)
		e.tx.InventoryChanged()
		return e.tx.RetireHosts(ctx, hosts)
	})
}

// writeAt is writeAs for the operators of one site.
func (s *Service) writeAt(ctx context.Context, actor models.Actor, siteName string, change func(*edit, checker, *models.Site) error) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.OperatesAny(), func(e *edit, c checker) error {
		site := e.before.SiteNamed(siteName)
		switch {
		case site == nil:
			return models.ErrNotFound
		case !actor.Operates(site.ID):
			return models.ErrForbidden
		}
		return change(e, c, site)
	})
}
