package handlers

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory"
	"github.com/berth-portal/berth/views"
)

// previewMaintenance shows the form and, once it has been sent, whom it would hit.
func (p InventoryPages) previewMaintenance(c echo.Context, stock *models.Stock) error {
	ctx := c.Request().Context()
	f, err := maintenanceForm(c)
	if err != nil {
		return err
	}
	if !f.Values.Has("start") {
		zone, soon := views.ViewerOf(ctx).Zone, views.ViewerOf(ctx).Now.Add(models.Day)
		soon -= soon % models.Time(models.Hour)
		f.Values.Set("start", views.TimeValue(soon, zone))
		f.Values.Set("end", views.TimeValue(soon.Add(4*models.Hour), zone))
		return page.Render(c, http.StatusOK, views.PlanMaintenancePage(stock.Inventory, f.Form, nil))
	}
	return p.renderMaintenancePreview(c, f, stock)
}

func (p InventoryPages) renderMaintenancePreview(c echo.Context, f *form.Reader, stock *models.Stock) error {
	ctx, actor := caller(c)
	m := readMaintenance(f, stock.Inventory)
	impact, err := p.Maintenance.Preview(ctx, actor, m)
	if err != nil || f.Err() != nil {
		return refuseMaintenance(c, f, stock, err)
	}
	preview := describeMaintenance(stock.Inventory, m)
	preview.Impact = impact
	return page.Render(c, http.StatusOK, views.PlanMaintenancePage(stock.Inventory, f.Form, &preview))
}

func (p InventoryPages) saveMaintenance(c echo.Context, stock *models.Stock) error {
	ctx, actor := caller(c)
	f, err := maintenanceForm(c)
	if err != nil {
		return err
	}
	if !f.AsPreviewed() {
		return p.renderMaintenancePreview(c, f, stock)
	}
	m := readMaintenance(f, stock.Inventory)
	if f.Err() != nil {
		_, err := p.Maintenance.Preview(ctx, actor, m)
		return refuseMaintenance(c, f, stock, err)
	}
	impact, err := p.Maintenance.Schedule(ctx, actor, &m)
	if err != nil {
		return refuseMaintenance(c, f, stock, err)
	}
	query := url.Values{}
	for _, b := range impact.Reseated[:min(len(impact.Reseated), views.MaxListedBookings)] {
		query.Add("reseated", b.ID.String())
	}
	next := url.URL{Path: views.MaintenancePath(m.ID), RawQuery: query.Encode()}
	return page.Redirect(c, next.String(), "The maintenance is on the calendar: %s re-seated, %d stranded.",
		models.Count(len(impact.Reseated), "booking"), len(impact.Stranded))
}

func maintenanceForm(c echo.Context) (*form.Reader, error) {
	if _, actor := caller(c); !actor.OperatesAny() {
		return nil, models.ErrForbidden
	}
	return form.Read(c)
}

// readMaintenance takes an empty host list, or amount, to mean all.
func readMaintenance(f *form.Reader, inv *models.Inventory) models.Maintenance {
	f.Require("start", "end")
	m := models.Maintenance{Span: models.Span{Start: f.Time("start"), End: f.Time("end")}, Reason: f.Text("reason")}
	if f.Values.Has("pool") {
		pool := inv.PoolNamed(f.Text("pool"))
		if pool == nil {
			f.Invalid.Add("pool", "choose a pool from the list")
			return m
		}
		m.PoolID, m.SiteID, m.Amount = pool.ID, pool.SiteID, pool.Size
		if f.Text("amount") != "" {
			m.Amount = f.Int("amount")
		}
		return m
	}
	site := inv.SiteNamed(f.Text("site"))
	if site == nil {
		f.Invalid.Add("site", "choose a site from the list")
		return m
	}
	m.SiteID, m.Hosts = site.ID, inv.HostsAt(site.ID)
	if list := f.Text("hosts"); list != "" {
		var err error
		m.Hosts, err = inventory.FindHosts(inv, site, "hosts", list)
		f.Rejected(err)
	}
	return m
}

// refuseMaintenance sends the form back, with the service's word on each field that could be read.
func refuseMaintenance(c echo.Context, f *form.Reader, stock *models.Stock, err error) error {
	nowhere := f.Invalid.For("site") != "" || f.Invalid.For("pool") != ""
	if invalid, ok := errors.AsType[models.Invalid](err); ok && !nowhere {
		f.Rejected(slices.DeleteFunc(invalid, func(problem models.FieldError) bool { return f.Invalid.For(problem.Field) != "" }))
	} else if err != nil && !nowhere {
		return err
	}
	return page.Render(c, http.StatusUnprocessableEntity, views.PlanMaintenancePage(stock.Inventory, f.Form, nil))
}
