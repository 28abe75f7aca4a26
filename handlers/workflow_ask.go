package handlers

import (
	"errors"
	"maps"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// askWorkflow shows the workflow form, and once it is sent what the workflow would get.
func (p BookingPages) askWorkflow(c echo.Context) error {
	ctx, actor := caller(c)
	view, f, err := p.openWorkflowForm(c)
	if err != nil {
		return err
	}
	if c.Request().Method == http.MethodGet || f.Values.Has("add") || f.Values.Has("remove") {
		return renderWorkflowForm(c, view, f, nil)
	}
	if later := f.Values.Get("later"); later != "" {
		f.Values.Set("latest_end", later)
	}
	f.Values.Set("asked", views.ViewerOf(ctx).Now.String())
	f.Values.Del("max_cost")
	f.read(views.ViewerOf(ctx))
	if f.Err() == nil {
		view.Offer, err = p.Workflows.QuoteWorkflow(ctx, actor, f.request)
	}
	if err == nil && view.Offer != nil {
		view.Fields = maps.Clone(f.Values)
		view.Fields.Del("later")
		view.Fields.Set("max_cost", view.Offer.Cost.String())
	}
	return renderWorkflowForm(c, view, f, err)
}

func (p BookingPages) createWorkflow(c echo.Context) error {
	ctx, actor := caller(c)
	view, f, err := p.openWorkflowForm(c)
	if err != nil {
		return err
	}
	f.read(views.ViewerOf(ctx))
	if f.Err() != nil {
		return renderWorkflowForm(c, view, f, nil)
	}
	w, err := p.Workflows.BookWorkflow(ctx, actor, f.request, "")
	if err != nil {
		return renderWorkflowForm(c, view, f, err)
	}
	did := "Booked"
	switch {
	case w.States[models.Pending] > 0:
		did = "Asked for"
	case f.request.Queued:
		did = "Queued"
	}
	return page.Redirect(c, views.WorkflowPath(w.ID), "%s %s, with %s set aside. This page follows the workflow.",
		did, models.Count(len(w.Bookings), "booking"), views.CreditsText(ctx, w.Cost()))
}

func (p BookingPages) openWorkflowForm(c echo.Context) (view views.WorkflowForm, f *workflowForm, err error) {
	r, err := form.Read(c)
	if err != nil {
		return view, nil, err
	}
	if view.Book, err = p.choices(caller(c)); err != nil {
		return view, nil, err
	}
	fillDefaults(r, view.Book)
	setDefaults(r, map[string]string{"when": views.WhenWindow})
	f = &workflowForm{Reader: r}
	f.arrangeRows()
	return view, f, nil
}

func renderWorkflowForm(c echo.Context, view views.WorkflowForm, f *workflowForm, answer error) error {
	refusal, refused := errors.AsType[*models.Refusal](answer)
	if answer != nil && !refused && !f.rejected(answer) {
		return answer
	}
	view.Form, view.Rows, view.Request, view.Refusal = f.Form, f.rows, f.request, refusal
	return page.Render(c, answerStatus(c, f.Reader, refused), views.WorkflowFormPage(view))
}
