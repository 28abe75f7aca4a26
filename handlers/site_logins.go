package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/views"
)

// logins shows a member their login at a site, and lets its operators set anyone's.
func (p InventoryPages) logins(c echo.Context, inventory *display.InventoryStatus) error {
	ctx, actor := caller(c)
	site := inventory.SiteNamed(c.Param("name"))
	if site == nil {
		return models.ErrNotFound
	}
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if c.Request().Method == http.MethodPost {
		var report models.InventoryReport
		if person, unnamed := models.ParseID(r.Text("remove")); unnamed == nil {
			report, err = p.Sites.RemoveLogin(ctx, actor, site.Name, person)
		} else {
			report, err = p.Sites.SetLogin(ctx, actor, site.Name, r.Text("email"), r.Text("login"))
		}
		if err == nil {
			return showReport(c, report, views.SitePath(site.Name)+"/logins")
		}
		if !r.Rejected(err) {
			return err
		}
		status = statusOf(err)
	}
	logins, err := p.Sites.Logins(ctx, actor, site.ID)
	if err != nil {
		return err
	}
	return page.Render(c, status, views.LoginsPage(site, logins, r.Form))
}
