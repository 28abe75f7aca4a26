package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/workers/runner"
	"github.com/berth-portal/berth/views"
)

// Steps is the operators' page of late and failed steps.
type Steps struct{ Steps *runner.Steps }

// Mount adds the routes.
func (h Steps) Mount(e *echo.Echo) {
	e.GET("/operate/steps", h.list, signedIn)
	e.POST("/operate/steps/:id/retry", h.retry, signedIn)
}

func (h Steps) list(c echo.Context) error {
	trouble, err := h.Steps.Troubled(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.StepsPage(trouble))
}

func (h Steps) retry(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := h.Steps.Retry(ctx, actor, id); err != nil {
		return err
	}
	return page.Redirect(c, "/operate/steps", "The step is due now. It leaves this list once a worker has done it.")
}
