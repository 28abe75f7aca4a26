package handlers

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/views"
)

// DatasetPages are the catalogue of datasets, with their replicas and staged copies.
type DatasetPages struct {
	Datasets *datasets.Service
}

// Mount adds the pages' routes.
func (p DatasetPages) Mount(e *echo.Echo) {
	both := []string{http.MethodGet, http.MethodPost}
	e.GET("/datasets", p.list)
	e.Match(both, views.AddDatasetPath, p.add)
	e.GET("/datasets/:name", p.named(p.show))
	e.Match(both, "/datasets/:name/edit", p.named(p.edit))
	e.Match(both, "/datasets/:name/remove", p.named(p.remove))
	e.Match(both, "/datasets/:name/replicas/add", p.named(p.addReplica))
	e.Match(both, "/datasets/:name/replicas/:site/edit", p.named(p.editReplica))
	e.Match(both, "/datasets/:name/replicas/:site/remove", p.named(p.removeReplica))
	e.POST("/datasets/:name/copies/:site/evict", p.evict, signedIn)
}

// named finds the dataset of an address, among those that the caller may see.
func (p DatasetPages) named(action func(echo.Context, *display.DatasetList, *models.Dataset) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		l, err := p.Datasets.List(caller(c))
		if err != nil {
			return err
		}
		dataset := l.SeenNamed(c.Param("name"))
		if dataset == nil {
			return models.ErrNotFound
		}
		return action(c, l, dataset)
	}
}

func (p DatasetPages) list(c echo.Context) error {
	l, err := p.Datasets.List(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.DatasetsPage(l))
}

func (p DatasetPages) show(c echo.Context, l *display.DatasetList, d *models.Dataset) error {
	return page.Render(c, http.StatusOK, views.DatasetPage(l, d))
}

func datasetSpec(name string, v url.Values) datasets.Spec {
	return datasets.Spec{
		Name: name, Description: v.Get("description"), Size: v.Get("size"), SHA256: v.Get("sha256"),
		Owner: v.Get("owner"), Readers: listedName.FindAllString(v.Get("readers"), -1), Public: strconv.FormatBool(v.Get("public") != ""),
		RulesSpec: datasets.RulesSpec{ForbiddenSites: listedName.FindAllString(v.Get("forbidden_sites"), -1), Erase: v.Get("erase")},
	}
}

// stored makes what an editor calls to read its fields from the dataset as it is by then.
func (p DatasetPages) stored(actor models.Actor, name string, values func(*models.Dataset) url.Values) func(context.Context) (url.Values, error) {
	return func(ctx context.Context) (url.Values, error) {
		l, err := p.Datasets.List(ctx, actor)
		if err != nil {
			return nil, err
		}
		d := l.SeenNamed(name)
		if d == nil {
			return nil, models.ErrNotFound
		}
		return values(d), nil
	}
}

func datasetValues(d *models.Dataset) url.Values {
	spec := datasets.SpecOf(d)
	return url.Values{
		"description": {spec.Description}, "size": {spec.Size}, "sha256": {spec.SHA256}, "owner": {spec.Owner}, "readers": {strings.Join(spec.Readers, ", ")},
		"forbidden_sites": {strings.Join(spec.ForbiddenSites, ", ")}, "erase": form.Tick(d.Rules.Erase), "public": form.Tick(d.Public),
	}
}

func replicaSpec(v url.Values) datasets.ReplicaSpec {
	return datasets.ReplicaSpec{Site: v.Get("site"), Path: v.Get("path")}
}

func (p DatasetPages) add(c echo.Context) error {
	ctx, actor := caller(c)
	l, err := p.Datasets.List(ctx, actor)
	if err != nil {
		return err
	}
	e := editor{
		allowed: actor.OperatesAny(), view: views.AddDataset(l, actor),
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Datasets.Add(ctx, actor, datasetSpec(v.Get("name"), v), replicaSpec(v))
		},
		next: func(v url.Values) string { return views.DatasetPath(typedName(v)) },
	}
	return e.answer(c)
}

func (p DatasetPages) edit(c echo.Context, l *display.DatasetList, d *models.Dataset) error {
	_, actor := caller(c)
	e := editor{
		allowed: d.ManagedBy(actor, l.Communities), view: views.EditDataset(l, d, actor),
		stored: p.stored(actor, d.Name, datasetValues),
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Datasets.Edit(ctx, actor, datasetSpec(d.Name, v))
		},
	}
	return e.answer(c)
}

func (p DatasetPages) remove(c echo.Context, l *display.DatasetList, d *models.Dataset) error {
	_, actor := caller(c)
	e := editor{
		allowed: d.ManagedBy(actor, l.Communities), view: views.RemoveDataset(d),
		save: func(ctx context.Context, _ url.Values) (models.InventoryReport, error) {
			return p.Datasets.Remove(ctx, actor, d.Name)
		},
		next: func(url.Values) string { return "/datasets" },
	}
	return e.answer(c)
}

func (p DatasetPages) addReplica(c echo.Context, l *display.DatasetList, d *models.Dataset) error {
	_, actor := caller(c)
	e := editor{
		allowed: d.ManagedBy(actor, l.Communities) && actor.OperatesAny(), view: views.AddReplica(l, d, actor),
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Datasets.PutReplica(ctx, actor, d.Name, replicaSpec(v))
		},
	}
	return e.answer(c)
}

func (p DatasetPages) editReplica(c echo.Context, l *display.DatasetList, d *models.Dataset) error {
	_, actor := caller(c)
	site := c.Param("site")
	if d.ReplicaAt(site) == nil {
		return models.ErrNotFound
	}
	e := editor{
		allowed: actor.Operates(l.SiteNamed(site).ID), view: views.EditReplica(d, site),
		stored: p.stored(actor, d.Name, func(d *models.Dataset) url.Values {
			return url.Values{"path": {cmp.Or(d.ReplicaAt(site), new(models.Replica)).Path}}
		}),
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Datasets.PutReplica(ctx, actor, d.Name, datasets.ReplicaSpec{Site: site, Path: v.Get("path")})
		},
	}
	return e.answer(c)
}

func (p DatasetPages) removeReplica(c echo.Context, l *display.DatasetList, d *models.Dataset) error {
	_, actor := caller(c)
	site := c.Param("site")
	if d.ReplicaAt(site) == nil {
		return models.ErrNotFound
	}
	e := editor{
		allowed: d.ManagedBy(actor, l.Communities) || actor.Operates(l.SiteNamed(site).ID), view: views.RemoveReplica(d, site),
		save: func(ctx context.Context, _ url.Values) (models.InventoryReport, error) {
			return p.Datasets.RemoveReplica(ctx, actor, d.Name, site)
		},
		next: func(url.Values) string { return "/datasets" }, // The site's operators may no longer see it.
	}
	return e.answer(c)
}

func (p DatasetPages) evict(c echo.Context) error {
	ctx, actor := caller(c)
	if err := p.Datasets.Evict(ctx, actor, c.Param("name"), c.Param("site")); err != nil {
		return err
	}
	return page.Redirect(c, views.DatasetPath(c.Param("name")), "The copy at %s no longer counts, and is being removed.", c.Param("site"))
}
