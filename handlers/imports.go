package handlers

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/features/instruments"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/views"
)

const (
	hostsRoute   = "/sites/:name/hosts"
	membersRoute = "/communities/:name/members"
)

// ImportPages take hosts, members and trainees from a spreadsheet, after a preview, and give them back as one.
type ImportPages struct {
	Sites       *sites.Service
	Usage       *usage.Service
	Instruments *instruments.Service
}

// Mount adds the routes.
func (p ImportPages) Mount(e *echo.Echo) {
	for route, open := range map[string]func(echo.Context) (*importer, error){hostsRoute: p.hosts, membersRoute: p.members, trainedRoute: p.trained} {
		opened := func(action func(*importer, echo.Context) error) echo.HandlerFunc {
			return func(c echo.Context) error {
				im, err := open(c)
				if err != nil {
					return err
				}
				return action(im, c)
			}
		}
		e.GET(route+views.Export, opened((*importer).download), signedIn)
		e.GET(route+views.StartImport, opened((*importer).show), signedIn)
		e.POST(route+views.StartImport, opened((*importer).preview), signedIn)
		e.POST(route+views.StartImport+views.ConfirmImport, opened((*importer).confirm), signedIn)
	}
}

// importer is one site's hosts, one community's members or one instrument's trainees, for someone who may change them.
type importer struct {
	view   views.Import
	export func() (*sheet.Table, error)
	run    func(file io.Reader, accept func(*display.Import) bool) (*display.Import, error)
}

func (p ImportPages) hosts(c echo.Context) (*importer, error) {
	ctx, actor := caller(c)
	site, err := p.Sites.Operated(ctx, actor, c.Param("name"))
	if err != nil {
		return nil, err
	}
	return &importer{
		view:   views.HostsImport(site.Name, sheet.MaxSize),
		export: func() (*sheet.Table, error) { return p.Sites.ExportHosts(ctx, actor, site.Name) },
		run: func(file io.Reader, accept func(*display.Import) bool) (*display.Import, error) {
			return p.Sites.ImportHosts(ctx, actor, site.Name, file, accept)
		},
	}, nil
}

func (p ImportPages) members(c echo.Context) (*importer, error) {
	ctx, actor := caller(c)
	name, zone := c.Param("name"), views.ViewerOf(ctx).Zone
	columns, err := p.Usage.MemberColumns(ctx, actor, name)
	return &importer{
		view:   views.MembersImport(name, columns, sheet.MaxSize),
		export: func() (*sheet.Table, error) { return p.Usage.ExportMembers(ctx, actor, name, zone) },
		run: func(file io.Reader, accept func(*display.Import) bool) (*display.Import, error) {
			return p.Usage.ImportMembers(ctx, actor, name, file, zone, accept)
		},
	}, err
}

func (p ImportPages) trained(c echo.Context) (*importer, error) {
	ctx, actor := caller(c)
	name := c.Param("name")
	_, _, err := p.Instruments.Operated(ctx, actor, name)
	return &importer{
		view:   views.TraineesImport(name, sheet.MaxSize),
		export: func() (*sheet.Table, error) { return p.Instruments.ExportTrained(ctx, actor, name) },
		run: func(file io.Reader, accept func(*display.Import) bool) (*display.Import, error) {
			return p.Instruments.ImportTrained(ctx, actor, name, file, accept)
		},
	}, err
}

func (im *importer) download(c echo.Context) error {
	table, err := im.export()
	if err != nil {
		return err
	}
	return page.Download(c, im.view.Of+"-"+im.view.Noun+"s", table)
}

func (im *importer) show(c echo.Context) error {
	return page.Render(c, http.StatusOK, views.ImportPage(im.view, nil))
}

func (im *importer) preview(c echo.Context) error {
	_, part, err := readUpload(c.Request())
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest).SetInternal(err)
	}
	if part == nil {
		return page.Render(c, http.StatusUnprocessableEntity, views.ImportPage(im.view, models.Invalid{{Message: "choose a file"}}))
	}
	file, err := io.ReadAll(io.LimitReader(part, int64(sheet.MaxSize)+1))
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest).SetInternal(err)
	}
	// A browser shows no answer until it has sent all.
	_, _ = io.CopyN(io.Discard, c.Request().Body, 4*int64(sheet.MaxSize))
	return im.answer(c, file, "")
}

// confirm gets the file back from the preview's form, so that no process has to keep it.
func (im *importer) confirm(c echo.Context) error {
	r := c.Request()
	r.Body = http.MaxBytesReader(c.Response(), r.Body, 2*int64(sheet.MaxSize))
	err := r.ParseForm()
	file, undecoded := base64.RawURLEncoding.DecodeString(r.PostForm.Get("file"))
	if err := errors.Join(err, undecoded); err != nil {
		return echo.NewHTTPError(http.StatusBadRequest).SetInternal(err)
	}
	return im.answer(c, file, r.PostForm.Get("previewed"))
}

// answer imports a file if it changes just what was previewed, and otherwise previews it.
func (im *importer) answer(c echo.Context, file []byte, previewed string) error {
	result, err := im.run(bytes.NewReader(file), func(would *display.Import) bool { return would.Digest() == previewed })
	if invalid, ok := errors.AsType[models.Invalid](err); ok {
		return page.Render(c, http.StatusUnprocessableEntity, views.ImportPage(im.view, invalid))
	} else if err != nil {
		return err
	}
	if result.Applied {
		return page.Redirect(c, im.view.Back, "%s", result.Summary(im.view.Noun))
	}
	status, outdated := http.StatusOK, previewed != "" && len(result.Changes) > 0
	if outdated {
		status = http.StatusConflict
	}
	return page.Render(c, status, views.ImportPreviewPage(im.view, result, base64.RawURLEncoding.EncodeToString(file), outdated))
}
