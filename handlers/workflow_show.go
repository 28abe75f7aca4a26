package handlers

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) listWorkflows(c echo.Context) error {
	ctx, actor := caller(c)
	workflows, err := p.Workflows.FindWorkflows(ctx, actor, views.SearchOf(ctx))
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
		w, err := p.Workflows.Workflow(ctx, actor, id)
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
	cancellation, err := p.Workflows.PreviewCancelWorkflow(ctx, actor, w.ID)
	if err != nil {
		return err
	}
	if len(cancellation) == 0 {
		return page.Redirect(c, views.WorkflowPath(w.ID), "This workflow was already over or cancelled, so nothing more was done.")
	}
	return page.Render(c, http.StatusOK, views.WorkflowCancelPage(w, cancellation))
}

func (p BookingPages) cancelWorkflow(c echo.Context, before *models.Workflow) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	shown := func(ctx context.Context) (url.Values, error) {
		cancellation, err := p.Workflows.PreviewCancelWorkflow(ctx, actor, before.ID)
		if err == nil && len(cancellation) == 0 {
			err = form.ErrStale
		}
		return views.WorkflowCancelValues(cancellation), err
	}
	var w *models.Workflow
	err = r.Confirm(ctx, shown, func(ctx context.Context) (err error) {
		w, err = p.Workflows.CancelWorkflow(ctx, actor, before.ID)
		return err
	})
	if errors.Is(err, form.ErrStale) {
		page.Stale(c)
		return p.withWorkflow(p.previewCancelWorkflow)(c)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, views.WorkflowPath(w.ID), "%s", views.CancelledText(c.Request().Context(), w.Bookings[0].Contract.Name, w.Cancellation))
}
