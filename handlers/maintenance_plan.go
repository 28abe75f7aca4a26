package handlers

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/views"
)

// planMaintenance shows the form for new maintenance and, once it has been sent, whom that would hit.
func (p InventoryPages) planMaintenance(c echo.Context, inventory *display.InventoryStatus) error {
	ctx, actor := caller(c)
	f, err := maintenanceForm(c)
	if err != nil {
		return err
	}
	if c.Request().Method == http.MethodGet && views.HasCloseBox(inventory.Inventory, actor, f.Form) {
		f.Values[views.CloseField] = form.Tick(true)
	}
	if c.Request().Method == http.MethodGet && !f.Values.Has("start") {
		zone, soon := views.ViewerOf(ctx).Zone, views.ViewerOf(ctx).Now.Add(models.Day)
		soon -= soon % models.Time(models.Hour)
		f.Values.Set("start", views.TimeValue(soon, zone))
		f.Values.Set("end", views.TimeValue(soon.Add(4*models.Hour), zone))
		return page.Render(c, http.StatusOK, views.PlanMaintenancePage(inventory.Inventory, 0, f.Form, nil))
	}
	return p.previewOrSaveMaintenance(c, inventory.Inventory, f, 0)
}

func (p InventoryPages) editMaintenance(c echo.Context, inventory *display.InventoryStatus) error {
	ctx, actor := caller(c)
	f, err := maintenanceForm(c)
	if err != nil {
		return err
	}
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	stored, err := p.storedMaintenance(actor, inventory.Inventory, id)(ctx)
	if err != nil {
		return err
	}
	if c.Request().Method == http.MethodGet {
		return page.Render(c, http.StatusOK, views.PlanMaintenancePage(inventory.Inventory, id, views.Opened(stored), nil))
	}
	if err := f.Merge(stored); f.Rejected(err) {
		return page.Render(c, statusOf(err), views.PlanMaintenancePage(inventory.Inventory, id, f.Form, nil))
	}
	return p.previewOrSaveMaintenance(c, inventory.Inventory, f, id)
}

// storedMaintenance gives what reads the form's values for maintenance that the actor operates.
func (p InventoryPages) storedMaintenance(actor models.Actor, inv *models.Inventory, id models.ID) form.Stored {
	return func(ctx context.Context) (url.Values, error) {
		m, err := p.Maintenance.Get(ctx, actor, id)
		if err != nil {
			return nil, err
		}
		described := describeMaintenance(inv, *m)
		values := url.Values{"start": {m.Start.String()}, "end": {m.End.String()}, "reason": {m.Reason}, views.CloseField: form.Tick(m.ClosesCluster)}
		target, name, field, share := "site", "", "hosts", described.HostList
		if described.Pool != nil {
			target, name, field, share = "pool", described.Pool.Name, "amount", strconv.Itoa(m.Amount)
		} else {
			name = described.Site.Name
		}
		if m.Whole {
			share = ""
		}
		values.Set(target, name)
		values.Set(field, share)
		return values, actor.Allow(actor.Operates(m.SiteID))
	}
}

func (p InventoryPages) previewOrSaveMaintenance(c echo.Context, inv *models.Inventory, f *form.Reader, id models.ID) error {
	ctx, actor := caller(c)
	saving := c.Request().Method == http.MethodPost && f.AsPreviewed()
	m := readMaintenance(f, inv)
	m.ID = id
	if saving && f.Err() == nil {
		impact, err := p.saveMaintenance(ctx, actor, inv, f, &m)
		if err != nil {
			return refuseMaintenance(c, f, inv, id, err)
		}
		return showSavedMaintenance(c, m.ID, impact)
	}
	impact, err := p.Maintenance.Preview(ctx, actor, m)
	if err != nil || f.Err() != nil {
		return refuseMaintenance(c, f, inv, id, err)
	}
	preview := describeMaintenance(inv, impact.Planned)
	preview.MaintenanceImpact, preview.IsPreview = impact, true
	return page.Render(c, http.StatusOK, views.PlanMaintenancePage(inv, id, f.Form, &preview))
}

// saveMaintenance refuses a change to maintenance that is no longer as the form found it.
func (p InventoryPages) saveMaintenance(ctx context.Context, actor models.Actor, inv *models.Inventory, f *form.Reader, m *models.Maintenance) (impact display.MaintenanceImpact, err error) {
	if m.ID == 0 {
		return p.Maintenance.Schedule(ctx, actor, m)
	}
	err = f.Confirm(ctx, p.storedMaintenance(actor, inv, m.ID), func(ctx context.Context) (err error) {
		impact, err = p.Maintenance.Schedule(ctx, actor, m)
		return err
	})
	return impact, err
}

func showSavedMaintenance(c echo.Context, id models.ID, impact display.MaintenanceImpact) error {
	moved := slices.Clone(impact.Reseated)
	for _, relocation := range impact.Moved {
		moved = append(moved, relocation.Booking)
	}
	query := url.Values{}
	for _, b := range moved[:min(len(moved), views.MaxListedBookings)] {
		query.Add("moved", b.ID.String())
	}
	next := url.URL{Path: views.MaintenancePath(id), RawQuery: query.Encode()}
	return page.Redirect(c, next.String(), "The maintenance is on the calendar: %s moved out of its way, %d stranded.",
		models.Count(len(moved), "booking"), len(impact.Stranded))
}

func maintenanceForm(c echo.Context) (*form.Reader, error) {
	if _, actor := caller(c); !actor.OperatesAny() {
		return nil, models.ErrForbidden
	}
	return form.Read(c)
}

// readMaintenance takes an empty host list to mean the whole site, and an empty amount the whole pool.
func readMaintenance(f *form.Reader, inv *models.Inventory) models.Maintenance {
	f.Require("start", "end")
	m := models.Maintenance{Span: models.Span{Start: f.Time("start"), End: f.Time("end")}, Reason: f.Text("reason")}
	if f.Values.Has("pool") {
		pool := inv.PoolNamed(f.Text("pool"))
		if pool == nil {
			f.Invalid.Add("pool", "choose a pool from the list")
			return m
		}
		m.PoolID, m.SiteID, m.Amount, m.Whole = pool.ID, pool.SiteID, pool.Size, f.Text("amount") == ""
		if !m.Whole {
			m.Amount = f.Int("amount")
		}
		return m
	}
	site := inv.SiteNamed(f.Text("site"))
	if site == nil {
		f.Invalid.Add("site", "choose a site from the list")
		return m
	}
	m.SiteID, m.Whole, m.ClosesCluster = site.ID, f.Text("hosts") == "", f.Checked(views.CloseField)
	if !m.Whole {
		var err error
		m.Hosts, err = sites.FindHosts(inv, site, "hosts", f.Text("hosts"))
		f.Rejected(err)
	}
	return m
}

// refuseMaintenance sends the form back, with the service's word on each field that could be read.
func refuseMaintenance(c echo.Context, f *form.Reader, inv *models.Inventory, id models.ID, err error) error {
	if f.Invalid.For("site") != "" || f.Invalid.For("pool") != "" {
		err = nil // The service was told of no place.
	}
	if invalid, ok := errors.AsType[models.Invalid](err); ok {
		err = slices.DeleteFunc(invalid, func(problem models.FieldError) bool { return f.Invalid.For(problem.Field) != "" })
	}
	if err != nil && !f.Rejected(err) {
		return err
	}
	return page.Render(c, http.StatusUnprocessableEntity, views.PlanMaintenancePage(inv, id, f.Form, nil))
}
