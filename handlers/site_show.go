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

func (p InventoryPages) listSites(c echo.Context, stock *display.InventoryStatus) error {
	return page.Render(c, http.StatusOK, views.SitesPage(stock))
}

func (p InventoryPages) showSite(c echo.Context, stock *display.InventoryStatus) error {
	view, err := p.siteDetails(c, stock)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.SitePage(view))
}

func (p InventoryPages) siteDetails(c echo.Context, stock *display.InventoryStatus) (view views.SiteDetails, err error) {
	site := stock.SiteNamed(c.Param("name"))
	if site == nil {
		return view, models.ErrNotFound
	}
	planned, err := p.plannedMaintenance(c, stock, func(m models.Maintenance) bool { return m.SiteID == site.ID })
	if err != nil {
		return view, err
	}
	view = views.SiteDetails{Site: *site, Status: stock, Maintenance: planned}
	for _, class := range stock.ClassesAt(site.ID) {
		view.HostLists = append(view.HostLists, hostlist.Compress(stock.HostNames(class.Hosts)))
	}
	ctx, actor := caller(c)
	if view.Cluster, err = p.Reservations.Cluster(ctx, actor, site); err != nil {
		return view, err
	}
	view.Condition, err = p.Survey.Condition(ctx, actor, site.ID)
	return view, err
}
