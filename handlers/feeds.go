package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/views"
)

// Feeds is the page on which a person makes and revokes calendar feeds.
type Feeds struct {
	Feeds     *feeds.Service
	PublicURL string
}

// Mount adds the routes.
func (h Feeds) Mount(e *echo.Echo) {
	e.GET("/feeds", h.list, signedIn)
	e.POST("/feeds", h.follow, signedIn)
	e.POST("/feeds/:id/revoke", h.revoke, signedIn)
}

func (h Feeds) list(c echo.Context) error {
	own, others, err := h.Feeds.List(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.FeedsPage(own, others, h.PublicURL))
}

func (h Feeds) follow(c echo.Context) error {
	ctx, actor := caller(c)
	feed, err := h.Feeds.Follow(ctx, actor, models.FeedKind(c.FormValue("kind")), c.FormValue("name"))
	if err != nil {
		return err
	}
	return page.Redirect(c, "/feeds", "The feed “%s” is ready. Subscribe to it, or paste its address into your calendar app.", feed.Title())
}

func (h Feeds) revoke(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := h.Feeds.Revoke(ctx, actor, id); err != nil {
		return err
	}
	return page.Redirect(c, "/feeds", "That address no longer works. Make the feed again for a new one.")
}
