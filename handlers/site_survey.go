package handlers

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/views"
)

func (p InventoryPages) mountSurvey(e *echo.Echo) {
	e.GET("/sites/:name/news", p.withInventory(p.siteNews))
	e.POST("/sites/:name/test", p.askSite(models.TestConnection), signedIn)
	e.POST("/sites/:name/discover", p.askSite(models.DiscoverHosts), signedIn)
	e.POST("/sites/:name/hosts/adopt", p.adoptHosts, signedIn)
	e.POST("/sites/:name/hosts/drain", p.drainHost(true, "%s is being drained: its shared instances are to be migrated, and it closes as soon as it is empty."), signedIn)
	e.POST("/sites/:name/hosts/resume", p.drainHost(false, "%s is no longer drained here."), signedIn)
	e.POST("/sites/:name/migrate", p.migrateMachine, signedIn)
	e.POST("/sites/:name/orphans/remove", p.removeOrphans, signedIn)
}

// siteNews answers the page's polling, with nothing unless there is something new to show.
func (p InventoryPages) siteNews(c echo.Context, inventory *display.InventoryStatus) error {
	view, err := p.siteDetails(c, inventory)
	if err != nil {
		return err
	}
	if c.QueryParam("seen") == view.Revision() {
		return c.NoContent(http.StatusNoContent)
	}
	return page.Fragment(c, http.StatusOK, views.SiteBody(view))
}

func (p InventoryPages) askSite(question models.Question) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := caller(c)
		if err := p.Survey.Ask(ctx, actor, c.Param("name"), question); err != nil {
			return err
		}
		return c.Redirect(http.StatusSeeOther, views.SitePath(c.Param("name"))+"#connection")
	}
}

func (p InventoryPages) adoptHosts(c echo.Context) error {
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	ctx, actor := caller(c)
	report, err := p.Survey.Adopt(ctx, actor, c.Param("name"), postedNumber(f.Values.Get("discovery")), f.Values.Get("host"))
	if err != nil {
		return err
	}
	return showReport(c, report, views.SitePath(c.Param("name")))
}

func (p InventoryPages) drainHost(drain bool, outcome string) echo.HandlerFunc {
	return func(c echo.Context) error {
		f, err := form.Read(c)
		if err != nil {
			return err
		}
		ctx, actor := caller(c)
		if err := p.Survey.Drain(ctx, actor, c.Param("name"), f.Values.Get("host"), drain); err != nil {
			return err
		}
		return page.Redirect(c, views.SitePath(c.Param("name")), outcome, f.Values.Get("host"))
	}
}

func (p InventoryPages) migrateMachine(c echo.Context) error {
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	ctx, actor := caller(c)
	number := func(field string) int { return postedNumber(f.Values.Get(field)) }
	slot := models.Slot{Part: number("part"), Rank: number("rank"), HostID: models.ID(number("from"))}
	target, err := p.Survey.Migrate(ctx, actor, c.Param("name"), models.ID(number("booking")), slot)
	if err != nil {
		return err
	}
	return page.Redirect(c, views.SitePath(c.Param("name")), "The machine is being migrated to %s, and goes on running meanwhile.", target.Name)
}

func (p InventoryPages) removeOrphans(c echo.Context) error {
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	ctx, actor := caller(c)
	if err := p.Survey.RemoveUnknown(ctx, actor, c.Param("name"), f.Values["orphan"]); err != nil {
		return err
	}
	return page.Redirect(c, views.SitePath(c.Param("name")), "A worker is removing that from %s.", c.Param("name"))
}

// postedNumber reads a hidden field. What is no number names nothing.
func postedNumber(text string) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return -1
}
