package handlers

import (
	"io"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/comparisons"
	"github.com/berth-portal/berth/views"
)

// ReplayPages let operators compare queue policies on a job log.
type ReplayPages struct{ Comparisons *comparisons.Service }

// Mount adds the pages' routes.
func (p ReplayPages) Mount(e *echo.Echo) {
	e.Match([]string{http.MethodGet, http.MethodPost}, views.ReplaysPath, p.list, signedIn)
	e.GET(views.ReplaysPath+"/:id", p.show, signedIn)
	e.POST(views.ReplaysPath+"/:id/delete", p.delete, signedIn)
}

func (p ReplayPages) list(c echo.Context) (err error) {
	view := views.ReplayList{Limit: comparisons.MaxUpload}
	if view.Sites, err = p.Comparisons.Sites(caller(c)); err != nil {
		return err
	}
	if view.All, err = p.Comparisons.List(caller(c)); err != nil {
		return err
	}
	if c.Request().Method == http.MethodPost {
		return p.ask(c, view)
	}
	chosen := url.Values{
		string(models.Adaptive): {"on"}, string(models.EASY): {"on"},
		"sites": {models.DefaultModelSites}, "uplink": {models.DefaultUplink}, "dataset": {models.DefaultDataset},
	}
	return page.Render(c, http.StatusOK, views.ReplaysPage(view, views.Form{Values: chosen}))
}

func (p ReplayPages) ask(c echo.Context, view views.ReplayList) error {
	ctx, actor := caller(c)
	values, file, err := readUpload(c.Request())
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest).SetInternal(err)
	}
	f := form.New(values, nil)
	req := comparisons.Request{
		Site: f.Text("site"), Processors: f.Int("processors"),
		Study: f.Text("study"), Sites: f.Text("sites"), Uplink: f.Text("uplink"), Dataset: f.Text("dataset"),
	}
	for _, policy := range models.Policies() {
		if f.Checked(string(policy)) {
			req.Policies = append(req.Policies, policy)
		}
	}
	if file != nil {
		req.File, req.FileName = file, file.FileName()
	}
	if err = f.Err(); err == nil {
		var r *models.Replay
		if r, err = p.Comparisons.Ask(ctx, actor, req); err == nil {
			return c.Redirect(http.StatusSeeOther, views.ReplayPath(r))
		}
	}
	if !f.Rejected(err) {
		return err
	}
	// A browser shows no answer until it has sent all.
	_, _ = io.CopyN(io.Discard, c.Request().Body, 4*int64(view.Limit))
	return page.Render(c, statusOf(err), views.ReplaysPage(view, f.Form))
}

func (p ReplayPages) show(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	r, err := p.Comparisons.Get(ctx, actor, id)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.ReplayPage(r))
}

func (p ReplayPages) delete(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := p.Comparisons.Delete(ctx, actor, id); err != nil {
		return err
	}
	return page.Redirect(c, views.ReplaysPath, "The replay is deleted.")
}
