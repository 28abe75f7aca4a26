package handlers

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (h Members) mountJoining(e *echo.Echo) {
	e.GET("/join/:secret", h.showInvitation, signedIn)
	e.POST("/join/:secret", h.join, signedIn)
	e.POST("/communities/:name/requests", h.askToJoin, signedIn)
	e.GET("/communities/:name/joining", func(c echo.Context) error { return h.showJoining(c, http.StatusOK, views.Form{}) }, signedIn)
	e.POST("/communities/:name/requests/:id", h.answerRequest, signedIn)
	e.POST("/communities/:name/links", h.makeLink, signedIn)
	e.POST("/communities/:name/links/:id/withdraw", h.withdrawLink, signedIn)
}

// showInvitation asks first, so that no other site can put someone in a community by sending their browser here.
func (h Members) showInvitation(c echo.Context) error {
	ctx, actor := caller(c)
	community, err := h.Access.Invitation(ctx, actor, c.Param("secret"))
	if conflict, is := errors.AsType[models.Conflict](err); is {
		return page.Render(c, http.StatusGone, views.SpentLinkPage(community, string(conflict)))
	} else if err != nil {
		return err
	}
	if actor.BelongsTo(community.ID) {
		return page.Redirect(c, "/", "You are in %s already.", community.Name)
	}
	return page.Render(c, http.StatusOK, views.InvitationPage(community))
}

func (h Members) join(c echo.Context) error {
	ctx, actor := caller(c)
	community, err := h.Access.Join(ctx, actor, c.Param("secret"))
	if conflict, is := errors.AsType[models.Conflict](err); is {
		return page.Render(c, http.StatusGone, views.SpentLinkPage(community, string(conflict)))
	} else if err != nil {
		return err
	}
	return page.Redirect(c, "/", "You are a member of %s.", community.Name)
}

func (h Members) askToJoin(c echo.Context) error {
	ctx, actor := caller(c)
	if err := h.Access.AskToJoin(ctx, actor, c.Param("name"), c.FormValue("message")); err != nil {
		return err
	}
	return page.Redirect(c, "/communities", "The admins of %s have been asked. You get a notice when they answer.", c.Param("name"))
}

func joiningPath(c echo.Context) string { return views.CommunityPath(c.Param("name")) + "/joining" }

func (h Members) showJoining(c echo.Context, status int, typed views.Form) error {
	ctx, actor := caller(c)
	links, requests, err := h.Access.Joining(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	if typed.Values == nil {
		const usualLife, usualMost = 14 * models.Day, "50"
		typed.Values = url.Values{"expires": {views.ViewerOf(ctx).Now.Add(usualLife).String()}, "most": {usualMost}}
	}
	return page.Render(c, status, views.JoiningPage(views.Joining{Community: c.Param("name"), Links: links, Requests: requests, Form: typed, PublicURL: h.PublicURL}))
}

func (h Members) answerRequest(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	admit := c.FormValue("answer") == "accept"
	if err := h.Access.AnswerRequest(ctx, actor, c.Param("name"), id, admit, c.FormValue("reason")); err != nil {
		return err
	}
	if admit {
		return page.Redirect(c, joiningPath(c), "They are a member, and have been told.")
	}
	return page.Redirect(c, joiningPath(c), "Declined. They have been told.")
}

func (h Members) makeLink(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	expires, most := r.Time("expires"), r.Int("most")
	if err = r.Err(); err == nil {
		_, err = h.Access.MakeLink(ctx, actor, c.Param("name"), expires, most)
	}
	if r.Rejected(err) {
		return h.showJoining(c, http.StatusUnprocessableEntity, r.Form)
	} else if err != nil {
		return err
	}
	return page.Redirect(c, joiningPath(c), "The link is ready. Whoever has it can join, so give it only to those whom you mean.")
}

func (h Members) withdrawLink(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := h.Access.WithdrawLink(ctx, actor, c.Param("name"), id); err != nil {
		return err
	}
	return page.Redirect(c, joiningPath(c), "The link no longer works. Those who joined through it stay.")
}
