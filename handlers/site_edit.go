package handlers

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/views"
)

func siteSpec(name string, v url.Values) sites.Spec {
	return sites.Spec{
		Name: name, Description: v.Get("description"), TimeZone: v.Get("time_zone"), BootTime: v.Get("boot_time"), Queue: v.Get("queue"), Uplink: v.Get("uplink"),
	}
}

func siteValues(site *models.Site) url.Values {
	values := url.Values{"description": {site.Description}, "time_zone": {site.TimeZone}, "boot_time": {site.BootTime.String()}, "queue": {string(site.Settings.Policy)}}
	if site.Settings.Uplink != 0 {
		values.Set("uplink", site.Settings.Uplink.String())
	}
	return values
}

func (p InventoryPages) addSite(c echo.Context, _ *display.InventoryStatus) (*editor, error) {
	ctx, actor := caller(c)
	return &editor{
		allowed: actor.IsOperator(), view: views.AddSite(),
		initial: url.Values{"time_zone": {views.ViewerOf(ctx).Zone.String()}},
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Sites.Add(ctx, actor, siteSpec(v.Get("name"), v))
		},
		next: func(v url.Values) string { return views.SitePath(typedName(v)) },
	}, nil
}

// siteEditor begins a form for the operators of the site that the address names.
func siteEditor(c echo.Context, inventory *display.InventoryStatus, view func(models.Site) views.Editor) (*editor, *models.Site, error) {
	site := inventory.SiteNamed(c.Param("name"))
	if site == nil {
		return nil, nil, models.ErrNotFound
	}
	_, actor := caller(c)
	return &editor{allowed: actor.Operates(site.ID), view: view(*site)}, site, nil
}

func (p InventoryPages) editSite(c echo.Context, inventory *display.InventoryStatus) (*editor, error) {
	e, site, err := siteEditor(c, inventory, views.EditSite)
	if err != nil {
		return nil, err
	}
	_, actor := caller(c)
	e.stored = p.fromInventory(actor, func(inventory *display.InventoryStatus) (url.Values, error) {
		return siteValues(inventory.Site(site.ID)), nil
	})
	e.save = func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
		return p.Sites.Edit(ctx, actor, siteSpec(site.Name, v))
	}
	return e, nil
}

func hostsSpec(v url.Values) sites.HostsSpec {
	return sites.HostsSpec{
		Names: v["names"], Cores: v.Get("cores"), Memory: v.Get("memory"), GPUs: v.Get("gpus"),
		GPUModel: v.Get("gpu_model"), CPUModel: v.Get("cpu_model"), Labels: v["labels"],
		Speed: v.Get("speed"), Network: v.Get("network"), Fabric: v.Get("fabric"), Subnet: v.Get("subnet"), NUMANodes: v.Get("numa_nodes"),
	}
}

func (p InventoryPages) addHosts(c echo.Context, inventory *display.InventoryStatus) (*editor, error) {
	e, site, err := siteEditor(c, inventory, views.AddHosts)
	if err != nil {
		return nil, err
	}
	_, actor := caller(c)
	e.save = func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
		return p.Sites.AddHosts(ctx, actor, site.Name, hostsSpec(v))
	}
	return e, nil
}

func (p InventoryPages) editHosts(c echo.Context, inventory *display.InventoryStatus) (*editor, error) {
	e, site, err := siteEditor(c, inventory, views.EditHosts)
	if err != nil {
		return nil, err
	}
	_, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return nil, err
	}
	if list := cmp.Or(f.Was.Get("names"), linkedHosts(c, inventory, site)); list != "" {
		e.stored = p.fromInventory(actor, func(inventory *display.InventoryStatus) (url.Values, error) {
			return hostsValues(inventory, site, list)
		})
	}
	e.save = func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
		return p.Sites.EditHosts(ctx, actor, site.Name, hostsSpec(v))
	}
	return e, nil
}

func (p InventoryPages) removeHosts(c echo.Context, inventory *display.InventoryStatus) (*editor, error) {
	e, site, err := siteEditor(c, inventory, views.RemoveHosts)
	if err != nil {
		return nil, err
	}
	_, actor := caller(c)
	e.initial = url.Values{"names": {linkedHosts(c, inventory, site)}}
	e.save = func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
		return p.Sites.RemoveHosts(ctx, actor, site.Name, v.Get("names"))
	}
	return e, nil
}

// linkedHosts gives the host list of a link that names a class, or one host.
func linkedHosts(c echo.Context, inventory *display.InventoryStatus, site *models.Site) string {
	for _, class := range inventory.ClassesAt(site.ID) {
		names := inventory.HostNames(class.Hosts)
		if host := c.QueryParam("host"); slices.Contains(names, host) {
			return host
		}
		if class.Name == c.QueryParam("class") {
			return hostlist.Compress(names)
		}
	}
	return ""
}

// hostsValues fills in the form for hosts that were of one class when it was opened.
func hostsValues(inventory *display.InventoryStatus, site *models.Site, list string) (url.Values, error) {
	hosts, err := sites.FindHosts(inventory.Inventory, site, "names", list)
	if err != nil {
		return nil, err
	}
	for _, class := range inventory.ClassesAt(site.ID) {
		if class.Hosts.Shared(hosts) < hosts.Len() {
			continue
		}
		spec := sites.HostsSpecOf(class.Hardware)
		return url.Values{
			"names": {list}, "cores": {spec.Cores}, "memory": {spec.Memory},
			"gpus": {spec.GPUs}, "gpu_model": {spec.GPUModel}, "cpu_model": {spec.CPUModel}, "labels": {strings.Join(spec.Labels, ", ")},
			"speed": {spec.Speed}, "network": {spec.Network}, "fabric": {spec.Fabric}, "subnet": {spec.Subnet}, "numa_nodes": {spec.NUMANodes},
		}, nil
	}
	return nil, models.Conflict("some of these hosts were changed while you had the form open, and they are no longer alike; choose them again on the site's page")
}
