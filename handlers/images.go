package handlers

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/views"
)

// ImagePages are the catalogue, what each site's hosts hold, and the freezing of a contract's environment.
type ImagePages struct {
	Images *images.Service
}

// Mount adds the pages' routes.
func (p ImagePages) Mount(e *echo.Echo) {
	both := []string{http.MethodGet, http.MethodPost}
	e.GET("/images", p.shelved(p.list))
	e.GET("/images/:name", p.show)
	e.Match(both, views.AddImagePath, p.shelved(p.add))
	e.Match(both, "/images/:name/add", p.shelved(p.add))
	e.Match(both, "/images/:name/edit", p.shelved(p.edit))
	e.Match(both, "/images/:name/versions/:number/delete", p.shelved(p.deleteVersion))
	e.POST("/fetches/:id/drop", p.dropFetch, signedIn)
	e.Match(both, "/sites/:name/images", p.caches)
	e.POST("/contracts/:name/frozen", p.lockVersion, signedIn)
}

func (p ImagePages) shelved(action func(echo.Context, *display.ImageList) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		list, err := p.Images.List(caller(c))
		if err != nil {
			return err
		}
		return action(c, list)
	}
}

func (p ImagePages) list(c echo.Context, list *display.ImageList) error {
	fetches, err := p.Images.Fetches(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.ImagesPage(list, fetches))
}

func (p ImagePages) show(c echo.Context) error {
	ctx, actor := caller(c)
	whereabouts, err := p.Images.Detail(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.ImagePage(whereabouts))
}

func imageSpec(name string, v url.Values) images.Spec {
	return images.Spec{
		Name: name, Description: v.Get("description"), Community: v.Get("community"),
		Classes: strings.Fields(strings.ReplaceAll(v.Get("classes"), ",", " ")), Licence: v.Get("licence"), Login: v.Get("login"),
	}
}

func (p ImagePages) edit(c echo.Context, list *display.ImageList) error {
	_, actor := caller(c)
	image, err := images.Managed(list.Inventory, actor, c.Param("name"))
	if err != nil {
		return err
	}
	e := editor{
		allowed: true, view: views.EditImage(list, image),
		stored: func(ctx context.Context) (url.Values, error) {
			list, err := p.Images.List(ctx, actor)
			if err != nil {
				return nil, err
			}
			image, err := images.Managed(list.Inventory, actor, image.Name)
			if err != nil {
				return nil, err
			}
			return url.Values{"description": {image.Description}, "classes": {strings.Join(image.Classes, ", ")}, "licence": {image.Licence}, "login": {image.Login}}, nil
		},
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Images.Edit(ctx, actor, imageSpec(image.Name, v))
		},
	}
	return e.answer(c)
}

func (p ImagePages) deleteVersion(c echo.Context, list *display.ImageList) error {
	_, actor := caller(c)
	name := c.Param("name") + "@" + c.Param("number")
	if _, err := images.Managed(list.Inventory, actor, name); err != nil {
		return err
	}
	version := list.VersionNamed(name)
	if version == nil {
		return models.ErrNotFound
	}
	e := editor{allowed: true, view: views.DeleteVersion(version), save: func(ctx context.Context, _ url.Values) (models.InventoryReport, error) {
		return p.Images.DeleteVersion(ctx, actor, name)
	}}
	return e.answer(c)
}

func (p ImagePages) dropFetch(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err == nil {
		err = p.Images.DropFetch(ctx, actor, id)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, "/images", "The fetch is dropped.")
}

func (p ImagePages) caches(c echo.Context) error {
	ctx, actor := caller(c)
	caches, err := p.Images.Caches(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	if c.Request().Method == http.MethodGet {
		return page.Render(c, http.StatusOK, views.CachesPage(caches, f.Form))
	}
	if !actor.Operates(caches.Site.ID) {
		return models.ErrForbidden
	}
	hosts, news := caches.HostsAt(caches.Site.ID), ""
	if list := f.Values.Get("hosts"); strings.TrimSpace(list) != "" {
		hosts, err = sites.FindHosts(caches.Inventory, &caches.Site, "hosts", list)
	}
	if err == nil {
		news, err = p.Images.Order(ctx, actor, caches.Site.ID, models.CopyOrder(f.Text("order")), f.Text("image"), hosts)
	}
	if f.Rejected(err) {
		return page.Render(c, statusOf(err), views.CachesPage(caches, f.Form))
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, views.CachesPath(caches.Site.Name), "%s.", news)
}

func (p ImagePages) lockVersion(c echo.Context) error {
	ctx, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	report, err := p.Images.LockVersion(ctx, actor, c.Param("name"), f.Text("image"), f.Checked("thaw"))
	if err != nil {
		return err
	}
	return showReport(c, report, views.ContractPath(c.Param("name")))
}
