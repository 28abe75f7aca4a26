package handlers

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/features/outages"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/views"
)

// OutagePages show outages to everyone, and let a site's operators record theirs.
type OutagePages struct {
	Outages *outages.Service
	Sites   *sites.Service
}

// Mount adds the pages' routes.
func (p OutagePages) Mount(e *echo.Echo) {
	stocked, both := InventoryPages{Sites: p.Sites}.withInventory, []string{http.MethodGet, http.MethodPost}
	e.GET("/outages", stocked(p.list))
	e.Match(both, "/outages/new", stocked(p.record))
	e.GET("/outages/:id", stocked(p.show))
	e.Match(both, "/outages/:id/correct", stocked(p.correct))
	e.POST("/outages/:id/withdraw", stocked(p.withdraw))
}

func describeOutage(inv *models.Inventory, o models.Outage) views.OutageRow {
	return views.OutageRow{Outage: o, Inventory: inv, HostList: hostlist.Compress(inv.HostNames(o.Hosts))}
}

func (p OutagePages) list(c echo.Context, inventory *display.InventoryStatus) error {
	ctx, actor := caller(c)
	site, err := siteAsked(c, inventory.Inventory)
	if err != nil {
		return err
	}
	found, err := p.Outages.List(ctx, actor, site, views.SearchOf(ctx))
	if err != nil {
		return err
	}
	var described []views.OutageRow
	for _, o := range found {
		described = append(described, describeOutage(inventory.Inventory, o))
	}
	return page.Render(c, http.StatusOK, views.OutagesPage(inventory.Inventory, described))
}

func (p OutagePages) addressed(c echo.Context) (*models.Outage, error) {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return nil, err
	}
	return p.Outages.Get(ctx, actor, id)
}

func (p OutagePages) show(c echo.Context, inventory *display.InventoryStatus) error {
	o, err := p.addressed(c)
	if err != nil {
		return err
	}
	var withdrawal []display.OutageCredit
	if ctx, actor := caller(c); actor.Operates(o.SiteID) && !o.Withdrawn {
		if withdrawal, err = p.Outages.Preview(ctx, actor, models.Outage{ID: o.ID, Withdrawn: true}); err != nil {
			return err
		}
	}
	return page.Render(c, http.StatusOK, views.OutagePage(describeOutage(inventory.Inventory, *o), withdrawal, outageValues(inventory.Inventory, *o)))
}

func (p OutagePages) withdraw(c echo.Context, inventory *display.InventoryStatus) error {
	o, err := p.addressed(c)
	if err != nil {
		return err
	}
	ctx, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	o.Withdrawn = true
	credited, err := p.save(ctx, actor, inventory.Inventory, f, o)
	if errors.Is(err, form.ErrStale) {
		page.Stale(c)
		return p.show(c, inventory)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, views.OutagePath(o.ID), "The outage is withdrawn. %s", creditNews(ctx, credited))
}

func creditNews(ctx context.Context, credited models.Credits) string {
	switch {
	case credited > 0:
		return "This month's statements are credited with " + views.CreditsText(ctx, credited) + "."
	case credited < 0:
		return "This month's statements take back " + views.CreditsText(ctx, -credited) + "."
	}
	return "No booking that has ended costs more or less for it."
}
