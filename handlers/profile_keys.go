package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/views"
)

func (h Profile) addKeys(c echo.Context) error {
	ctx, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	var added int
	text := f.Lines("keys")
	if err = f.Err(); err == nil {
		added, err = h.Access.AddSSHKeys(ctx, actor, text)
	}
	switch {
	case f.Rejected(err):
		if access.IsPrivateKey(f.Values.Get("keys")) {
			f.Values.Del("keys")
		}
		return h.render(c, http.StatusUnprocessableEntity, views.Profile{KeyForm: f.Form})
	case err != nil:
		return err
	case added == 0:
		return page.Redirect(c, "/profile", "You have that key already.")
	}
	return page.Redirect(c, "/profile", "Added %s, for machines that boot from now on.", models.Count(added, "SSH key"))
}

func (h Profile) removeKey(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := h.Access.RemoveSSHKey(ctx, actor, id); err != nil {
		return err
	}
	return page.Redirect(c, "/profile", "The key is removed. Machines that have booted keep it until you remove it there.")
}
