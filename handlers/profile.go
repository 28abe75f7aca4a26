package handlers

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/views"
)

// Profile is a person's own page: their roles, time zone, SSH keys and API tokens.
type Profile struct {
	Access    *access.Service
	PublicURL string
}

// Mount adds the routes.
func (h Profile) Mount(e *echo.Echo) {
	e.GET("/profile", func(c echo.Context) error { return h.render(c, http.StatusOK, views.Profile{}) }, signedIn)
	e.POST("/profile/time-zone", h.setTimeZone, signedIn)
	e.POST("/profile/keys", h.addKeys, signedIn)
	e.POST("/profile/keys/:id/remove", h.removeKey, signedIn)
	e.POST("/profile/tokens", h.createToken, signedIn)
	e.POST("/profile/tokens/:id/revoke", h.revokeToken, signedIn)
}

func (h Profile) render(c echo.Context, status int, view views.Profile) (err error) {
	ctx, actor := caller(c)
	view.PublicURL = h.PublicURL
	if view.Roles, err = h.Access.Roles(ctx, actor); err != nil {
		return err
	}
	if view.Keys, err = h.Access.SSHKeys(ctx, actor); err != nil {
		return err
	}
	if view.Tokens, err = h.Access.Tokens(ctx, actor); err != nil {
		return err
	}
	return page.Render(c, status, views.ProfilePage(view))
}

func (h Profile) setTimeZone(c echo.Context) error {
	ctx, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	err = f.Merge(views.ZoneValues(actor))
	zone := f.Text("time_zone")
	if err = cmp.Or(err, f.Err()); err == nil {
		err = h.Access.SetTimeZone(ctx, actor, zone)
	}
	if f.Rejected(err) {
		return h.render(c, statusOf(err), views.Profile{ZoneForm: f.Form})
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, "/profile", "Your time zone is saved.")
}

// createToken answers with a page and not a redirect, so that the secret is in no cookie or address.
func (h Profile) createToken(c echo.Context) error {
	ctx, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	var secret string
	name, days := f.Text("name"), f.Int("days")
	scope := models.TokenScope{ReadOnly: f.Checked("read_only"), CommunityID: form.Parse(f, "community", models.ParseID)}
	if err = f.Err(); err == nil {
		secret, err = h.Access.CreateToken(ctx, actor, name, days, scope)
	}
	if f.Rejected(err) {
		return h.render(c, http.StatusUnprocessableEntity, views.Profile{TokenForm: f.Form})
	}
	if err != nil {
		return err
	}
	return h.render(c, http.StatusCreated, views.Profile{Secret: secret})
}

func (h Profile) revokeToken(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := h.Access.RevokeToken(ctx, actor, id); err != nil {
		return err
	}
	return page.Redirect(c, "/profile", "The token is revoked, and no longer works.")
}
