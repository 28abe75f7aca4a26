package handlers

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/instruments"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/workers/licences"
	"github.com/berth-portal/berth/scheduler/workers/reservations"
	"github.com/berth-portal/berth/scheduler/workers/survey"
	"github.com/berth-portal/berth/views"
)

// InventoryPages show sites, pools and maintenance to everyone, and let operators change them and the communities.
type InventoryPages struct {
	Instruments  *instruments.Service
	Agenda       *agenda.Service
	Sites        *sites.Service
	Pools        *pools.Service
	Communities  *communities.Service
	Maintenance  *maintenance.Service
	Bookings     *booking.Service
	Licences     *licences.Service
	Survey       *survey.Service
	Reservations *reservations.Service
}

// Mount adds the pages' routes.
func (p InventoryPages) Mount(e *echo.Echo) {
	e.GET("/sites", p.withInventory(p.listSites))
	e.GET("/sites/:name", p.withInventory(p.showSite))
	e.Match([]string{http.MethodGet, http.MethodPost}, "/sites/:name/logins", p.withInventory(p.logins))
	e.POST("/sites/:name/pause", p.pauseSite(true, "%s is paused. What Berth has made there stays as it is."), signedIn)
	e.POST("/sites/:name/resume", p.pauseSite(false, "%s is no longer paused. It now catches up with the calendar."), signedIn)
	e.GET("/pools", p.withInventory(p.listPools))
	e.GET("/pools/:name", p.withInventory(p.showPool))
	e.GET("/operate/communities", p.listCommunities)
	p.mountSurvey(e)

	e.GET("/maintenance", p.withInventory(p.listMaintenance))
	e.Match([]string{http.MethodGet, http.MethodPost}, "/maintenance/new", p.withInventory(p.planMaintenance))
	e.Match([]string{http.MethodGet, http.MethodPost}, "/maintenance/:id/edit", p.withInventory(p.editMaintenance))
	e.GET("/maintenance/:id", p.withInventory(p.showMaintenance))
	e.POST("/maintenance/:id/remove", p.removeMaintenance, signedIn)

	for path, open := range map[string]func(echo.Context, *display.InventoryStatus) (*editor, error){
		"/operate/sites/new":              p.addSite,
		"/sites/:name/edit":               p.editSite,
		"/sites/:name/hosts/add":          p.addHosts,
		"/sites/:name/hosts/edit":         p.editHosts,
		"/sites/:name/hosts/remove":       p.removeHosts,
		"/operate/pools/new":              p.addPool,
		"/pools/:name/edit":               p.editPool,
		"/pools/:name/remove":             p.removePool,
		"/operate/communities/new":        p.addCommunity,
		"/operate/communities/:name/edit": p.editCommunity,
	} {
		e.Match([]string{http.MethodGet, http.MethodPost}, path, p.withInventory(func(c echo.Context, inventory *display.InventoryStatus) error {
			editor, err := open(c, inventory)
			if err != nil {
				return err
			}
			return editor.answer(c)
		}))
	}
}

// withInventory reads the inventory for a page. It refuses anyone who is not signed in.
func (p InventoryPages) withInventory(action func(echo.Context, *display.InventoryStatus) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		inventory, err := p.Sites.Status(caller(c))
		if err != nil {
			return err
		}
		return action(c, inventory)
	}
}

// fromInventory gives a function that reads a form's stored values from the inventory.
func (p InventoryPages) fromInventory(actor models.Actor, values func(*display.InventoryStatus) (url.Values, error)) form.Stored {
	return func(ctx context.Context) (url.Values, error) {
		inventory, err := p.Sites.Status(ctx, actor)
		if err != nil {
			return nil, err
		}
		return values(inventory)
	}
}

// editor is a form that changes the inventory. Its fields are named as in the federation file.
type editor struct {
	// allowed keeps the form from those whom the service would refuse.
	allowed bool
	view    views.Editor
	// initial fills in a form that makes something. One that edits something has stored instead.
	initial url.Values
	stored  form.Stored
	save    func(context.Context, url.Values) (models.InventoryReport, error)
	// next, if set, gives a better page to go on to than the one that the form came from.
	next func(url.Values) string
}

func (e *editor) answer(c echo.Context) error {
	if !e.allowed {
		return models.ErrForbidden
	}
	ctx := c.Request().Context()
	if c.Request().Method == http.MethodGet {
		opened, err := form.Open(ctx, e.stored, e.initial)
		if err != nil {
			return err
		}
		return page.Render(c, http.StatusOK, views.EditorPage(e.view, opened, nil))
	}
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	var report models.InventoryReport
	err = f.Edit(ctx, e.stored, func(ctx context.Context) (err error) {
		report, err = e.save(ctx, f.Values)
		return err
	})
	if inUse, ok := errors.AsType[*models.InUse](err); ok {
		return page.Render(c, http.StatusConflict, views.EditorPage(e.view, f.Form, inUse))
	}
	if f.Rejected(err) {
		return page.Render(c, statusOf(err), views.EditorPage(e.view, f.Form, nil))
	}
	if err != nil {
		return err
	}
	next := e.view.Back
	if e.next != nil {
		next = e.next(f.Values)
	}
	return showReport(c, report, next)
}

// showReport says what a change did, on the next page or, if it left an excess, on one of its own.
func showReport(c echo.Context, report models.InventoryReport, next string) error {
	switch {
	case len(report.Excesses) > 0:
		return page.Render(c, http.StatusOK, views.ExcessPage(report, next))
	case len(report.Changes) == 0:
		return page.Redirect(c, next, "Nothing was different, so nothing was changed.")
	}
	return page.Redirect(c, next, "%s.", strings.Join(report.Changes, ". "))
}

// typedName is the name of what a form has just added.
func typedName(values url.Values) string { return strings.TrimSpace(values.Get("name")) }
