package handlers

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) listSetUps(c echo.Context) error {
	return p.renderSetUps(c, http.StatusOK, views.Form{})
}

func (p BookingPages) renderSetUps(c echo.Context, status int, typed views.Form) error {
	setUps, err := p.Sessions.SetUps(caller(c))
	if err != nil {
		return err
	}
	for _, saved := range setUps {
		if saved.ID.String() == c.QueryParam("edit") {
			typed = views.Opened(setUpValues(saved))
		}
	}
	return page.Render(c, status, views.SetUpsPage(setUps, typed))
}

func setUpValues(saved models.SetUp) url.Values {
	return url.Values{"name": {saved.Name}, "setup": {saved.Lines}, "directory": {saved.Directory}}
}

// editedSetUp gives what reads the set-up that a form was opened with. It is nil for a new one, or a copy under another name.
func (p BookingPages) editedSetUp(actor models.Actor, r *form.Reader) form.Stored {
	if r.Was == nil || r.Changed("name") {
		return nil
	}
	was := r.Was
	return func(ctx context.Context) (url.Values, error) {
		setUps, err := p.Sessions.SetUps(ctx, actor)
		if i := slices.IndexFunc(setUps, func(saved models.SetUp) bool { return saved.Name == was.Get("name") }); i >= 0 {
			return setUpValues(setUps[i]), nil
		}
		return was, err // One that was removed meanwhile is made again.
	}
}

func (p BookingPages) saveSetUp(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	err = r.Edit(ctx, p.editedSetUp(actor, r), func(ctx context.Context) error {
		setUp := models.SetUp{Name: r.Text("name"), Lines: r.Lines("setup"), Directory: r.Text("directory")}
		if r.Err() != nil {
			return r.Err()
		}
		return p.Sessions.SaveSetUp(ctx, actor, setUp)
	})
	if r.Rejected(err) {
		return p.renderSetUps(c, statusOf(err), r.Form)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, "/set-ups", "Saved. Choose it under More options when you start a session.")
}

func (p BookingPages) removeSetUp(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("setup"))
	if err == nil {
		err = p.Sessions.RemoveSetUp(ctx, actor, id)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, "/set-ups", "Removed. Sessions that were booked with it keep their copy.")
}
