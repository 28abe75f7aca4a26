package handlers

import (
	"errors"
	"net/http"
	"path"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/download"
	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/files"
	"github.com/berth-portal/berth/views"
)

const (
	siteFilesRoute = "/files/:site"
	runFilesRoute  = "/bookings/:id/files"
)

// FilePages show a member's home at a site, the folder of a run, and its log. A path is a parameter, in which any name stays as it is.
type FilePages struct{ Files *files.Service }

// Mount adds the pages' routes.
func (p FilePages) Mount(e *echo.Echo) {
	e.GET(views.FilesPath, p.chooseSite, signedIn)
	e.GET("/bookings/:id/log", p.log, signedIn)
	for _, root := range []string{siteFilesRoute, runFilesRoute} {
		e.GET(root, p.show, signedIn)
		e.POST(root, p.upload, signedIn)
		e.POST(root+"/folder", p.makeFolder, signedIn)
		e.GET(root+"/delete", p.previewDelete, signedIn)
		e.POST(root+"/delete", p.delete, signedIn)
	}
}

func placeOf(c echo.Context) (files.Place, views.Folder) {
	id, _ := models.ParseID(c.Param("id")) // What names nothing is refused by the service.
	place := files.Place{Site: c.Param("site"), Booking: id, Path: c.QueryParam("path")}
	return place, views.Folder{Site: place.Site, Booking: id, Path: place.Path}
}

func (p FilePages) chooseSite(c echo.Context) error {
	sites, err := p.Files.Sites(caller(c))
	if err != nil {
		return err
	}
	runs, err := p.Files.LocalRuns(caller(c))
	if err != nil {
		return err
	}
	if len(sites) == 1 && len(runs) == 0 {
		return c.Redirect(http.StatusSeeOther, views.Folder{Site: sites[0].Name}.Address())
	}
	return page.Render(c, http.StatusOK, views.FilesPage(sites, runs))
}

// show lists a folder, and sends a file.
func (p FilePages) show(c echo.Context) error { return p.showWith(c, http.StatusOK, views.Form{}) }

func (p FilePages) showWith(c echo.Context, status int, f views.Form) error {
	ctx, actor := caller(c)
	place, folder := placeOf(c)
	item, err := p.Files.Open(ctx, actor, place)
	if err == nil {
		defer item.Close()
		if item.Content != nil {
			download.File(c.Response(), c.Request(), item)
			return nil
		}
		if format := c.QueryParam("archive"); format != "" {
			return download.Archive(c.Response(), item, format)
		}
		folder.Entries, err = item.List(ctx)
	}
	if c.Request().Header.Get("HX-Request") != "" {
		return showRunFiles(c, folder, err)
	}
	if err != nil {
		return err
	}
	if place.Booking == 0 {
		if folder.Sites, err = p.Files.Sites(ctx, actor); err != nil {
			return err
		}
	}
	return page.Render(c, status, views.FolderPage(folder, f))
}

// showRunFiles is for the card on a booking's page, which a site's trouble does not spoil.
func showRunFiles(c echo.Context, folder views.Folder, err error) error {
	var trouble string
	switch status := statusOf(err); {
	case err == nil:
	case errors.Is(err, models.ErrNotFound):
		trouble = "its folder is not there"
	case status == http.StatusInternalServerError:
		return err
	default:
		trouble = err.Error()
	}
	return page.Fragment(c, http.StatusOK, views.RunFiles(folder, trouble))
}

func (p FilePages) makeFolder(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	place, folder := placeOf(c)
	r.Require("name")
	if err = r.Err(); err == nil {
		place.Path = within(place.Path, r.Text("name"))
		err = p.Files.MakeFolder(ctx, actor, place)
	}
	if conflict, is := errors.AsType[models.Conflict](err); is {
		err = models.InvalidField("name", "%s", conflict)
	}
	if r.Rejected(err) {
		return p.showWith(c, http.StatusUnprocessableEntity, r.Form)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, folder.At(place.Path).Address(), "Made the folder “%s”.", r.Text("name"))
}

// within cleans nothing away, so that the service sees all that was given.
func within(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}

func (p FilePages) previewDelete(c echo.Context) error {
	ctx, actor := caller(c)
	place, folder := placeOf(c)
	clean, _ := models.CleanPath(place.Path) // What cannot be read is in no folder.
	place.Path = folder.At(clean).Parent().Path
	parent, err := p.Files.Open(ctx, actor, place)
	if err != nil {
		return err
	}
	defer parent.Close()
	entries, err := parent.List(ctx)
	if err != nil {
		return err
	}
	entry := models.Find(entries, func(f *models.File) bool { return f.Name == path.Base(clean) })
	if entry == nil {
		return models.ErrNotFound
	}
	return page.Render(c, http.StatusOK, views.DeleteFilePage(folder, *entry))
}

func (p FilePages) delete(c echo.Context) error {
	ctx, actor := caller(c)
	place, folder := placeOf(c)
	if err := p.Files.Delete(ctx, actor, place); err != nil {
		return err
	}
	return page.Redirect(c, folder.Parent().Address(), "Deleted “%s”.", path.Base(place.Path))
}

func (p FilePages) log(c echo.Context) error {
	ctx, actor := caller(c)
	place, _ := placeOf(c)
	var part *int
	if n, err := strconv.Atoi(c.QueryParam("part")); err == nil {
		part = &n
	}
	rank, _ := strconv.Atoi(c.QueryParam("rank"))
	log, err := p.Files.Log(ctx, actor, place.Booking, part, rank)
	if err != nil {
		return err
	}
	defer log.Close()
	download.Log(c.Response(), c.Request(), log)
	return nil
}
