package sites

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Add adds a manual site. Any other driver runs commands, and needs the federation file.
func (s *Service) Add(ctx context.Context, actor models.Actor, spec Spec) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, c check.Checker) error {
		site := spec.Check(c)
		spec.CheckScheduling(c, &site)
		if err := e.CheckNewName(ctx, c, "site", site.Name); err != nil {
			return err
		}
		if err := c.Err(); err != nil {
			return err
		}
		return Put(ctx, e, &site)
	})
}

// Edit changes the site that the spec names. Its driver and the driver's settings stay.
func (s *Service) Edit(ctx context.Context, actor models.Actor, spec Spec) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, spec.Name, func(e *edit.Edit, c check.Checker, stored *models.Site) error {
		site := spec.Check(c)
		site.Driver, site.Settings = stored.Driver, stored.Settings
		spec.CheckScheduling(c, &site)
		if err := c.Err(); err != nil {
			return err
		}
		return Put(ctx, e, &site)
	})
}

// AddHosts adds hosts to a site, or brings retired ones back.
func (s *Service) AddHosts(ctx context.Context, actor models.Actor, siteName string, spec HostsSpec) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit.Edit, c check.Checker, site *models.Site) error {
		group := HostGroup{c.In("names").HostNames(strings.Join(spec.Names, ","), map[string]bool{}), spec.CheckHardware(c), nil}
		present := hostIDs(e.Before, site)
		if taken := slices.DeleteFunc(slices.Clone(group.Names), func(name string) bool { return present[name] == 0 }); len(taken) > 0 {
			c.In("names").Fail("leave out %s, which %s has already", check.HostListText(taken), site.Name)
		}
		stored := e.Before.AllHostNames(site.ID)
		edit.NewTakenNames("host", stored).UseAll(c.In("names"), group.Names)
		RefuseSuspectRanges(c.In("names"), SuspectRanges(stored, group.Names), strings.Join(spec.Names, ","), group.Names)
		if site.Driver == models.DriverLibvirt {
			c.In("names").Fail("a libvirt host needs an address, which only the federation file may give: add it there, or discover it")
		}
		if len(present)+len(group.Names) > check.MaxHosts {
			c.In("names").Fail("a site has at most %d hosts", check.MaxHosts)
		}
		if err := c.Err(); err != nil {
			return err
		}
		return PutHosts(ctx, e, site, []HostGroup{group})
	})
}

// EditHosts gives some of a site's hosts other hardware.
func (s *Service) EditHosts(ctx context.Context, actor models.Actor, siteName string, spec HostsSpec) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit.Edit, c check.Checker, site *models.Site) error {
		hosts, hardware := hostsOf(c.In("names"), e.Before, site, strings.Join(spec.Names, ",")), spec.CheckHardware(c)
		if err := c.Err(); err != nil {
			return err
		}
		return PutHosts(ctx, e, site, []HostGroup{{e.Before.HostNames(hosts), hardware, nil}})
	})
}

// RemoveHosts retires the hosts of a host list, or answers *models.InUse.
func (s *Service) RemoveHosts(ctx context.Context, actor models.Actor, siteName, list string) (models.InventoryReport, error) {
	return s.writeAt(ctx, actor, siteName, func(e *edit.Edit, c check.Checker, site *models.Site) error {
		hosts := hostsOf(c.In("names"), e.Before, site, list)
		if err := c.Err(); err != nil {
			return err
		}
		return RetireHosts(ctx, e, site, hosts)
	})
}

// RetireHosts answers *models.InUse if bookings need any of them.
func RetireHosts(ctx context.Context, e *edit.Edit, site *models.Site, hosts models.HostSet) error {
	names := check.HostListText(e.Before.HostNames(hosts))
	holds := slices.DeleteFunc(slices.Collect(e.Tx.Snapshot().HostHolds(site.ID, e.FromNow())),
		func(h *models.Hold) bool { return h.Hosts.Shared(hosts) == 0 })
	if err := e.RefuseIfNeeded(ctx, names, holds, needsHosts(e, hosts)); err != nil {
		return err
	}
	e.Note("Retired %s at %s: %s", models.Count(hosts.Len(), "host"), site.Name, names)
	e.Tx.InventoryChanged()
	return e.Tx.RetireHosts(ctx, hosts)
}

// writeAt is edit.WriteAs for the operators of one site.
func (s *Service) writeAt(ctx context.Context, actor models.Actor, siteName string, change func(*edit.Edit, check.Checker, *models.Site) error) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.OperatesAny(), func(e *edit.Edit, c check.Checker) error {
		site := e.Before.SiteNamed(siteName)
		switch {
		case site == nil:
			return models.ErrNotFound
		case !actor.Operates(site.ID):
			return models.ErrForbidden
		}
		if err := site.RefuseIfRetired(); err != nil {
			return err
		}
		defer e.About(&site.ID)()
		return change(e, c, site)
	})
}
