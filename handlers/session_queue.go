package handlers

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// offerQueue adds a cluster's own queue to the answer for a session that cannot start now, or that can only be queued.
func (p BookingPages) offerQueue(ctx context.Context, actor models.Actor, req models.Request, view *views.Book) (err error) {
	var site string
	if len(view.Offers) > 0 && len(view.Offers[0].Seating) > 0 {
		site = view.Offers[0].Seating[0].Part.Site
	}
	var queue *models.ClusterQueue
	switch {
	case req.Queued && !view.Refused:
		queue, err = p.Sessions.Queue(ctx, actor, req, site)
	case view.Refused && view.Form.Values.Get("when") == views.WhenSoon:
		queue, err = p.Sessions.QueueInstead(ctx, actor, req, site)
	}
	if queue == nil || err != nil {
		return err
	}
	view.Queue = &views.SessionQueue{ClusterQueue: *queue}
	if queue.Offer != nil {
		view.Queue.Form = &offerFormsOf([]models.Offer{*queue.Offer})[0]
	}
	if req.Queued {
		view.Offers = nil
	}
	return nil
}

// showEstimate has nothing to say until Slurm has answered.
func (p BookingPages) showEstimate(c echo.Context) error {
	ctx, actor := caller(c)
	estimate, err := p.Sessions.Estimate(ctx, actor, c.QueryParam("job"))
	if err != nil {
		return err
	}
	if estimate.Waiting(views.ViewerOf(ctx).Now) {
		return c.NoContent(http.StatusNoContent)
	}
	return page.Fragment(c, http.StatusOK, views.QueueEstimate(estimate))
}
