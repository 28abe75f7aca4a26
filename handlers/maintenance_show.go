package handlers

import (
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/views"
)

func describeMaintenance(inv *models.Inventory, m models.Maintenance) views.MaintenanceRow {
	return views.MaintenanceRow{Maintenance: m, Site: inv.Site(m.SiteID), Pool: inv.Pool(m.PoolID), HostList: hostlist.Compress(inv.HostNames(m.Hosts))}
}

// plannedMaintenance gives what is wanted of all that is not over, with how many it strands where the caller operates.
func (p InventoryPages) plannedMaintenance(c echo.Context, inventory *display.InventoryStatus, wanted func(models.Maintenance) bool) ([]views.MaintenanceRow, error) {
	ctx, actor := caller(c)
	all, err := p.Maintenance.List(ctx, actor, models.Span{Start: views.ViewerOf(ctx).Now})
	if err != nil {
		return nil, err
	}
	var planned []views.MaintenanceRow
	for _, m := range slices.DeleteFunc(all, func(m models.Maintenance) bool { return !wanted(m) }) {
		described := describeMaintenance(inventory.Inventory, m)
		if actor.Operates(m.SiteID) {
			if described.StrandedCount, err = p.Maintenance.CountStranded(ctx, actor, m); err != nil {
				return nil, err
			}
		}
		planned = append(planned, described)
	}
	return planned, nil
}

func (p InventoryPages) listMaintenance(c echo.Context, inventory *display.InventoryStatus) error {
	if !c.QueryParams().Has("past") {
		planned, err := p.plannedMaintenance(c, inventory, func(models.Maintenance) bool { return true })
		if err != nil {
			return err
		}
		return page.Render(c, http.StatusOK, views.MaintenanceListPage(planned, false))
	}
	ctx, actor := caller(c)
	now := views.ViewerOf(ctx).Now
	all, err := p.Maintenance.List(ctx, actor, models.Span{Start: now.Add(-models.MaxDuration), End: now})
	if err != nil {
		return err
	}
	var past []views.MaintenanceRow
	for _, m := range slices.Backward(all) {
		if m.End <= now {
			past = append(past, describeMaintenance(inventory.Inventory, m))
		}
	}
	return page.Render(c, http.StatusOK, views.MaintenanceListPage(past, true))
}

func (p InventoryPages) showMaintenance(c echo.Context, inventory *display.InventoryStatus) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	m, err := p.Maintenance.Get(ctx, actor, id)
	if err != nil {
		return err
	}
	planned := describeMaintenance(inventory.Inventory, *m)
	if planned.Closure, err = p.Maintenance.Closure(ctx, actor, *m); err != nil {
		return err
	}
	if actor.Operates(m.SiteID) {
		if planned.Stranded, err = p.Maintenance.Stranded(ctx, actor, id); err != nil {
			return err
		}
	}
	moved, err := p.justMoved(c)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.MaintenancePage(planned, moved))
}

// justMoved reads the bookings that saving put in the address, as far as the caller may see them.
func (p InventoryPages) justMoved(c echo.Context) ([]models.Booking, error) {
	ctx, actor := caller(c)
	ids := c.QueryParams()["moved"]
	var bookings []models.Booking
	for _, text := range ids[:min(len(ids), views.MaxListedBookings)] {
		id, _ := models.ParseID(text) // No booking has the ID that an unreadable one gives.
		b, err := p.Bookings.Get(ctx, actor, id)
		if err == nil {
			bookings = append(bookings, *b)
		} else if !errors.Is(err, models.ErrNotFound) {
			return nil, err
		}
	}
	return bookings, nil
}

func (p InventoryPages) removeMaintenance(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := p.Maintenance.Remove(ctx, actor, id); err != nil {
		return err
	}
	return page.Redirect(c, "/maintenance", "The maintenance is removed, and its time can be booked again.")
}
