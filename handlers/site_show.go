package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/views"
)

func (p InventoryPages) listSites(c echo.Context, inventory *display.InventoryStatus) error {
	return page.Render(c, http.StatusOK, views.SitesPage(inventory))
}

func (p InventoryPages) showSite(c echo.Context, inventory *display.InventoryStatus) error {
	view, err := p.siteDetails(c, inventory)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.SitePage(view))
}

func (p InventoryPages) siteDetails(c echo.Context, inventory *display.InventoryStatus) (view views.SiteDetails, err error) {
	site := inventory.SiteNamed(c.Param("name"))
	if site == nil {
		return view, models.ErrNotFound
	}
	planned, err := p.plannedMaintenance(c, inventory, func(m models.Maintenance) bool { return m.SiteID == site.ID })
	if err != nil {
		return view, err
	}
	view = views.SiteDetails{Site: *site, Status: inventory, Maintenance: planned}
	for _, class := range inventory.ClassesAt(site.ID) {
		view.HostLists = append(view.HostLists, hostlist.Compress(inventory.HostNames(class.Hosts)))
	}
	ctx, actor := caller(c)
	if view.Cluster, err = p.Reservations.Cluster(ctx, actor, site); err != nil {
		return view, err
	}
	view.Condition, err = p.Survey.Condition(ctx, actor, site.ID)
	return view, err
}
