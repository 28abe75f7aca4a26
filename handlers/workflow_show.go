package handlers

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/guard"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) listWorkflows(c echo.Context) error {
	ctx, actor := caller(c)
	workflows, err := p.Bookings.FindWorkflows(ctx, actor, views.SearchOf(ctx))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.WorkflowsPage(workflows))
}

// withWorkflow reads the workflow that the address names, if the caller may see it.
func (p BookingPages) withWorkflow(action func(echo.Context, *models.Workflow) error) echo.HandlerFunc {
	return signedIn(func(c echo.Context) error {
		id, err := models.ParseID(c.Param("workflow"))
		if err != nil {
			return err
		}
		ctx, actor := caller(c)
		w, err := p.Bookings.Workflow(ctx, actor, id)
		if err != nil {
			return err
		}
		return action(c, w)
	})
}

func (BookingPages) showWorkflow(c echo.Context, w *models.Workflow) error {
	switch c.QueryParam("seen") {
	case "":
		return page.Render(c, http.StatusOK, views.WorkflowPage(w))
	case views.WorkflowRevision(w):
		return c.NoContent(http.StatusNoContent)
	}
	return page.Fragment(c, http.StatusOK, views.WorkflowBody(w))
}

func (p BookingPages) previewCancelWorkflow(c echo.Context, w *models.Workflow) error {
	ctx, actor := caller(c)
	refund, err := p.Bookings.WorkflowRefund(ctx, actor, w.ID)
	if err != nil {
		return err
	}
	if w.Over() {
		return page.Redirect(c, views.WorkflowPath(w.ID), "This workflow is already over, so there is nothing to cancel.")
	}
	return page.Render(c, http.StatusOK, views.WorkflowCancelPage(w, refund))
}

func (p BookingPages) cancelWorkflow(c echo.Context, before *models.Workflow) error {
	ctx, actor := caller(c)
	notOver := func(ctx context.Context) error {
		current, err := p.Bookings.Workflow(ctx, actor, before.ID)
		if err == nil && !slices.ContainsFunc(current.Bookings, func(b models.Booking) bool { return cancellable(&b) }) {
			return form.ErrStale
		}
		return err
	}
	w, err := p.Bookings.CancelWorkflow(guard.Require(ctx, notOver), actor, before.ID)
	if errors.Is(err, form.ErrStale) {
		return page.Redirect(c, views.WorkflowPath(before.ID), "This workflow was already over or cancelled, so nothing more was done.")
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, views.WorkflowPath(w.ID), "Cancelled. %s went back, and Berth is stopping whatever runs.", views.CreditsText(before.Cost()-w.Cost()))
}
