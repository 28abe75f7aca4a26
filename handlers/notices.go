package handlers

import (
	"context"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/notices"
	"github.com/berth-portal/berth/views"
)

// NoticePages are the inbox, each person's choices, an attendee's way out and the operators' view of mail.
type NoticePages struct{ Notices *notices.Service }

// Mount adds the routes, and the count of new notices to every page.
func (p NoticePages) Mount(e *echo.Echo) {
	e.Use(p.countUnseen)
	e.GET(views.InboxPath, p.inbox, signedIn)
	e.POST(views.InboxPath+"/seen", p.seeAll, signedIn)
	e.GET(views.InboxPath+"/choices", p.choices, signedIn)
	e.POST(views.InboxPath+"/choices", p.choose, signedIn)
	e.GET(views.InboxPath+"/mail", p.demoMail, signedIn)
	e.GET(models.DeclinePath+":secret", p.guest)
	e.POST(models.DeclinePath+":secret", p.decline)
	e.GET(views.OutboxPath, p.outbox, signedIn)
	e.POST(views.OutboxPath+"/retry", p.retry, signedIn)
	e.POST(views.OutboxPath+"/test", p.sendTest, signedIn)
	e.POST(views.OutboxPath+"/:id/discard", p.discard, signedIn)
}

func (p NoticePages) countUnseen(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := caller(c)
		views.ViewerOf(ctx).Unseen = func() int {
			unseen, _ := p.Notices.Unseen(ctx, actor) // A page without the count is better than none.
			return unseen
		}
		return next(c)
	}
}

func (p NoticePages) inbox(c echo.Context) error {
	ctx, actor := caller(c)
	find := func(search models.Search) ([]models.Notice, error) {
		return p.Notices.Inbox(ctx, actor, models.NoticeKind(c.QueryParam("kind")), search)
	}
	if page.Exporting(c) {
		return page.ExportByID(c, find, func(n *models.Notice) models.ID { return n.ID }, views.InboxExtract)
	}
	found, err := find(views.SearchOf(ctx))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.InboxPage(found))
}

func (p NoticePages) seeAll(c echo.Context) error {
	if err := p.Notices.SeeAll(caller(c)); err != nil {
		return err
	}
	return page.Redirect(c, views.InboxPath, "They are marked as read.")
}

func (p NoticePages) choices(c echo.Context) error {
	choices, err := p.Notices.Choices(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.NoticeChoicesPage(choices, p.Notices.Mails()))
}

func (p NoticePages) choose(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	stored := func(ctx context.Context) (url.Values, error) {
		choices, err := p.Notices.Choices(ctx, actor)
		return views.ChoiceValues(choices), err
	}
	err = r.Edit(ctx, stored, func(ctx context.Context) error {
		return p.Notices.Choose(ctx, actor, func(kind models.NoticeKind) (portal, mail bool) {
			return r.Checked("portal." + string(kind)), r.Checked("mail." + string(kind))
		})
	})
	if err != nil {
		return err
	}
	return page.Redirect(c, views.InboxPath+"/choices", "Saved. It holds for notices from now on.")
}

func (p NoticePages) demoMail(c echo.Context) error {
	mail, err := p.Notices.DemoMail(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.DemoMailPage(mail))
}

// guest asks an attendee whether to stop their mail. It changes nothing, since mail scanners follow links.
func (p NoticePages) guest(c echo.Context) error {
	guest, err := p.Notices.Guest(c.Request().Context(), c.Param("secret"))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.DeclinePage(guest))
}

// decline also answers a mail program's one-click unsubscribe, which must not be redirected.
func (p NoticePages) decline(c echo.Context) error {
	guest, err := p.Notices.Decline(c.Request().Context(), c.Param("secret"), c.FormValue("again") == "")
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.DeclinePage(guest))
}

func (p NoticePages) outbox(c echo.Context) error {
	outbox, err := p.Notices.Outbox(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.OutboxPage(outbox))
}

func (p NoticePages) retry(c echo.Context) error {
	if err := p.Notices.Retry(caller(c)); err != nil {
		return err
	}
	return page.Redirect(c, views.OutboxPath, "The mail is due now. It leaves this list once the server has taken it.")
}

func (p NoticePages) sendTest(c echo.Context) error {
	ctx, actor := caller(c)
	if err := p.Notices.SendTest(ctx, actor); err != nil {
		return err
	}
	return page.Redirect(c, views.OutboxPath, "A worker is sending it to %s. If that fails, it stays on this page with the reason.", actor.Email)
}

func (p NoticePages) discard(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := p.Notices.Discard(ctx, actor, id); err != nil {
		return err
	}
	return page.Redirect(c, views.OutboxPath, "That mail will not be sent.")
}
