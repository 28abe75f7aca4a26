package handlers

import (
	"net/http"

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
	setUps, err := p.Bookings.SetUps(caller(c))
	if err != nil {
		return err
	}
	for _, saved := range setUps {
		if saved.ID.String() == c.QueryParam("edit") {
			typed.Values = map[string][]string{"name": {saved.Name}, "setup": {saved.Lines}, "directory": {saved.Directory}}
		}
	}
	return page.Render(c, status, views.SetUpsPage(setUps, typed))
}

func (p BookingPages) saveSetUp(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	setUp := models.SetUp{Name: r.Text("name"), Lines: r.Lines("setup"), Directory: r.Text("directory")}
	if err = r.Err(); err == nil {
		err = p.Bookings.SaveSetUp(ctx, actor, setUp)
	}
	if r.Rejected(err) {
		return p.renderSetUps(c, http.StatusUnprocessableEntity, r.Form)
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
		err = p.Bookings.RemoveSetUp(ctx, actor, id)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, "/set-ups", "Removed. Sessions that were booked with it keep their copy.")
}
