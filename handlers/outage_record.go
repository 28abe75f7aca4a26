package handlers

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/views"
)

func (p OutagePages) record(c echo.Context, inventory *display.InventoryStatus) error {
	const title = "Record an outage"
	ctx, actor := caller(c)
	if !actor.OperatesAny() {
		return models.ErrForbidden
	}
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	if c.Request().Method == http.MethodGet && !f.Values.Has("start") {
		viewer := views.ViewerOf(ctx)
		f.Values.Set("start", views.TimeValue(viewer.Now-viewer.Now%models.Time(models.Minute), viewer.Zone))
		return page.Render(c, http.StatusOK, views.OutageFormPage(title, inventory.Inventory, f.Form, nil))
	}
	return p.previewOrSave(c, title, inventory.Inventory, f, 0)
}

// correct opens with the outage as it stands or, asked to close it, with the preview of ending it now.
func (p OutagePages) correct(c echo.Context, inventory *display.InventoryStatus) error {
	const title = "Correct an outage"
	ctx, actor := caller(c)
	o, err := p.addressed(c)
	if err != nil {
		return err
	}
	if !actor.Operates(o.SiteID) {
		return models.ErrForbidden
	}
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	stored := outageValues(inventory.Inventory, *o)
	if c.Request().Method == http.MethodGet && !f.Values.Has("start") {
		closing := f.Values.Has("close") && o.Lasts()
		if !closing {
			return page.Render(c, http.StatusOK, views.OutageFormPage(title, inventory.Inventory, views.Opened(stored), nil))
		}
		f.Values = maps.Clone(stored)
		f.Values.Set("end", views.ViewerOf(ctx).Now.String())
	}
	if err := f.Merge(stored); f.Rejected(err) {
		return page.Render(c, statusOf(err), views.OutageFormPage(title, inventory.Inventory, f.Form, nil))
	}
	return p.previewOrSave(c, title, inventory.Inventory, f, o.ID)
}

func (p OutagePages) previewOrSave(c echo.Context, title string, inv *models.Inventory, f *form.Reader, id models.ID) error {
	ctx, actor := caller(c)
	saving := c.Request().Method == http.MethodPost && f.AsPreviewed()
	asked := maps.Clone(f.Values)
	o := readOutage(f, inv)
	o.ID = id
	var err error
	var credits []display.OutageCredit
	switch {
	case f.Invalid.For("what") != "":
	case saving && f.Err() == nil:
		var credited models.Credits
		if credited, err = p.save(ctx, actor, inv, f, &o); err == nil {
			return page.Redirect(c, views.OutagePath(o.ID), "The outage is saved. %s", creditNews(ctx, credited))
		}
	default:
		credits, err = p.Outages.Preview(ctx, actor, o)
	}
	if invalid, ok := errors.AsType[models.Invalid](err); ok {
		// What could not be read has its message already.
		err = slices.DeleteFunc(invalid, func(problem models.FieldError) bool { return f.Invalid.For(problem.Field) != "" })
	}
	if err != nil && !f.Rejected(err) {
		return err
	}
	if f.Err() != nil {
		return page.Render(c, http.StatusUnprocessableEntity, views.OutageFormPage(title, inv, f.Form, nil))
	}
	preview := views.OutagePreview{OutageRow: describeOutage(inv, o), Credits: credits, Fields: asked}
	return page.Render(c, http.StatusOK, views.OutageFormPage(title, inv, f.Form, &preview))
}

// save refuses a change to an outage that is no longer as the form found it.
func (p OutagePages) save(ctx context.Context, actor models.Actor, inv *models.Inventory, f *form.Reader, o *models.Outage) (credited models.Credits, err error) {
	if o.ID == 0 {
		return p.Outages.Save(ctx, actor, o)
	}
	stored := func(ctx context.Context) (url.Values, error) {
		current, err := p.Outages.Get(ctx, actor, o.ID)
		if err != nil {
			return nil, err
		}
		return outageValues(inv, *current), nil
	}
	err = f.Confirm(ctx, stored, func(ctx context.Context) (err error) {
		credited, err = p.Outages.Save(ctx, actor, o)
		return err
	})
	return credited, err
}

func readOutage(f *form.Reader, inv *models.Inventory) models.Outage {
	f.Require("start")
	o := models.Outage{Span: models.Span{Start: f.Time("start"), End: f.Time("end")}, Reason: f.Text("reason")}
	if o.End == 0 {
		o.End = models.Forever
	}
	kind, name, _ := strings.Cut(f.Text("what"), "/")
	site, pool, list := inv.SiteNamed(name), inv.PoolNamed(name), f.Text("hosts")
	switch {
	case kind == "pool" && pool != nil:
		o.SiteID, o.PoolID = pool.SiteID, pool.ID
		if list != "" {
			f.Invalid.Add("hosts", "a pool has no hosts; leave this empty, or choose their site")
		}
	case kind == "site" && site != nil:
		o.SiteID = site.ID
		if list != "" {
			var err error
			o.Hosts, err = sites.FindPastHosts(inv, site, "hosts", list)
			f.Rejected(err)
		}
	default:
		f.Invalid.Add("what", "choose a site or a pool from the list")
	}
	return o
}

// outageValues has times in UTC, so that an hour that the viewer's clocks pass twice stays the one meant.
func outageValues(inv *models.Inventory, o models.Outage) url.Values {
	values := url.Values{"start": {o.Start.String()}, "reason": {o.Reason}}
	if o.End != models.Forever {
		values.Set("end", o.End.String())
	}
	if pool := inv.Pool(o.PoolID); pool != nil {
		values.Set("what", "pool/"+pool.Name)
	} else {
		maps.Copy(values, url.Values{"what": {"site/" + inv.Site(o.SiteID).Name}, "hosts": {describeOutage(inv, o).HostList}})
	}
	return values
}
