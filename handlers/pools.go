package handlers

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/workers/licences"
	"github.com/berth-portal/berth/views"
)

func (p InventoryPages) listPools(c echo.Context, inventory *display.InventoryStatus) error {
	return page.Render(c, http.StatusOK, views.PoolsPage(inventory))
}

func (p InventoryPages) showPool(c echo.Context, inventory *display.InventoryStatus) error {
	pool := inventory.PoolNamed(c.Param("name"))
	if pool == nil {
		return models.ErrNotFound
	}
	planned, err := p.plannedMaintenance(c, inventory, func(m models.Maintenance) bool { return m.AmountOf(*pool) > 0 })
	if err != nil {
		return err
	}
	var use *display.LicenceUse
	days := cmp.Or(c.QueryParam("days"), "3")
	if pool.Polled() {
		ctx, actor := caller(c)
		n, _ := strconv.Atoi(days) // The service refuses the 0 that a word gives.
		if use, err = p.Licences.Use(ctx, actor, pool, n); err != nil {
			return err
		}
	}
	var instrument *views.Instrument
	if pool.Kind == models.PoolInstrument && pool.Size > 0 {
		if instrument, err = p.instrument(c, pool); err != nil {
			return err
		}
	}
	return page.Render(c, http.StatusOK, views.PoolPage(*pool, inventory, planned, use, days, instrument))
}

// instrument reads how one stands, and its week.
func (p InventoryPages) instrument(c echo.Context, pool *models.Pool) (_ *views.Instrument, err error) {
	ctx, actor := caller(c)
	viewer, view := views.ViewerOf(ctx), new(views.Instrument)
	if view.InstrumentStatus, err = p.Instruments.Status(ctx, actor, pool.Name); err != nil {
		return nil, err
	}
	asked := url.Values{"view": {views.WeekView}, "pool": {pool.Name}, "date": {c.QueryParam("date")}}
	view.Week.CalendarQuery = readCalendarQuery(form.New(asked, viewer.Zone), viewer)
	if view.Week.Choices, err = p.Agenda.Choices(ctx, actor); err != nil {
		return nil, err
	}
	view.Week.Agenda, err = p.Agenda.Read(ctx, actor, view.Week.AgendaFilter)
	return view, err
}

// shortfallsOf lists what some of the caller's bookings may lack. Pages that are mounted without the service list nothing.
func shortfallsOf(c echo.Context, service *licences.Service, wanted func(*models.Booking) bool) ([]models.Shortfall, error) {
	if service == nil {
		return nil, nil
	}
	all, err := service.Shortfalls(caller(c))
	return slices.DeleteFunc(all, func(short models.Shortfall) bool { return !wanted(short.Booking) }), err
}

func (p InventoryPages) addPool(c echo.Context, inventory *display.InventoryStatus) (*editor, error) {
	_, actor := caller(c)
	return &editor{
		allowed: actor.OperatesAny(), view: views.AddPool(inventory.Inventory, actor),
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Pools.Add(ctx, actor, poolSpec(v.Get("name"), v))
		},
		next: func(v url.Values) string { return views.PoolPath(typedName(v)) },
	}, nil
}

func (p InventoryPages) editPool(c echo.Context, inventory *display.InventoryStatus) (*editor, error) {
	_, actor := caller(c)
	pool := inventory.PoolNamed(c.Param("name"))
	if pool == nil {
		return nil, models.ErrNotFound
	}
	return &editor{
		allowed: actor.Operates(pool.SiteID), view: views.EditPool(*pool, inventory.Inventory, actor),
		stored: p.fromInventory(actor, func(inventory *display.InventoryStatus) (url.Values, error) {
			current := inventory.PoolNamed(pool.Name)
			if current == nil {
				return nil, models.ErrNotFound
			}
			return poolValues(pools.SpecOf(inventory.Inventory, current)), nil
		}),
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Pools.Edit(ctx, actor, poolSpec(pool.Name, v))
		},
	}, nil
}

func (p InventoryPages) removePool(c echo.Context, inventory *display.InventoryStatus) (*editor, error) {
	_, actor := caller(c)
	pool := inventory.PoolNamed(c.Param("name"))
	if pool == nil {
		return nil, models.ErrNotFound
	}
	return &editor{
		allowed: actor.Operates(pool.SiteID), view: views.RemovePool(*pool),
		save: func(ctx context.Context, _ url.Values) (models.InventoryReport, error) {
			return p.Pools.Remove(ctx, actor, pool.Name)
		},
		next: func(url.Values) string { return "/pools" },
	}, nil
}
