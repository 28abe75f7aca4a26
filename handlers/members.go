package handlers

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/features/sharing"
	"github.com/berth-portal/berth/views"
)

// Members is the pages on which people find communities, and admins run them.
type Members struct {
	Access  *access.Service
	Sharing *sharing.Service
	Feeds   *feeds.Service
	// Mails says that an invitation is sent by mail.
	Mails     bool
	PublicURL string
}

// Mount adds the routes.
func (h Members) Mount(e *echo.Echo) {
	e.GET(views.LogPath, h.showLog, signedIn)
	h.mountJoining(e)
	e.GET("/communities", h.list, signedIn)
	e.GET("/communities/:name", func(c echo.Context) error { return h.render(c, http.StatusOK, views.Form{}) }, signedIn)
	e.POST("/communities/:name/members", h.invite, signedIn)
	e.POST("/communities/:name/members/:id/role", h.changeRole, signedIn)
	e.POST("/communities/:name/members/:id/remove", h.remove, signedIn)
}

func (h Members) list(c echo.Context) error {
	communities, err := h.Access.Communities(caller(c))
	if err != nil {
		return err
	}
	asked, err := h.Access.OwnRequests(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.JoinPage(communities, asked))
}

func (h Members) render(c echo.Context, status int, invitation views.Form) error {
	ctx, actor := caller(c)
	detail, err := h.Access.Detail(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	own, _, err := h.Feeds.List(ctx, actor)
	if err != nil {
		return err
	}
	feed := models.Feed{Kind: models.CommunityFeed, Name: detail.Name}
	if i := slices.IndexFunc(own, func(f models.Feed) bool { return f.CommunityID == detail.ID }); i >= 0 {
		feed = own[i]
	}
	return page.Render(c, status, views.CommunityPage(detail, invitation, feed, h.PublicURL))
}

func (h Members) invite(c echo.Context) error {
	ctx, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	var person *models.Person
	name, email, role := c.Param("name"), f.Text("email"), models.Role(f.Text("role"))
	if err = f.Err(); err == nil {
		person, err = h.Access.Invite(ctx, actor, name, email, role)
	}
	switch {
	case f.Rejected(err):
		return h.render(c, http.StatusUnprocessableEntity, f.Form)
	case err != nil:
		return err
	case h.Mails:
		return page.Redirect(c, views.CommunityPath(name), "%s is invited, and is sent a mail that says how to sign in.", person.Email)
	}
	return page.Redirect(c, views.CommunityPath(name),
		"%s is invited. This portal has no mail server, so tell them to sign in at %s with that address.", person.Email, h.PublicURL)
}

func (h Members) changeRole(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	role := models.Role(c.FormValue("role"))
	if err := h.Access.ChangeRole(ctx, actor, c.Param("name"), id, role); err != nil {
		return err
	}
	return page.Redirect(c, views.CommunityPath(c.Param("name")), "Their role is now %s.", role)
}

func (h Members) remove(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := h.Access.RemoveMember(ctx, actor, c.Param("name"), id); err != nil {
		return err
	}
	if id == actor.ID {
		return page.Redirect(c, "/communities", "You have left %s.", c.Param("name"))
	}
	left, _, err := h.Sharing.OpenBookings(ctx, actor, c.Param("name"), id)
	switch {
	case err != nil:
		return err
	case len(left) > 0:
		return page.Redirect(c, views.HandOverAllPath(c.Param("name"), id), "They are removed. Who should have their bookings?")
	}
	return page.Redirect(c, views.CommunityPath(c.Param("name")), "They are removed.")
}
