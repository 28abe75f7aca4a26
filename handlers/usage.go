package handlers

import (
	"context"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/views"
)

// UsagePages are where a community's admins see its use and share out what it has.
type UsagePages struct{ Usage *usage.Service }

// Mount adds the routes.
func (p UsagePages) Mount(e *echo.Echo) {
	e.GET("/communities/:name/usage", p.show, signedIn)
	e.POST("/communities/:name/contracts/:contract/users", p.restrict, signedIn)
	e.GET("/communities/:name/quotas/:whom", p.showQuota, signedIn)
	e.POST("/communities/:name/quotas/:whom", p.setQuota, signedIn)
	e.POST("/communities/:name/quotas/:whom/membership", p.endMembership, signedIn)
}

func (p UsagePages) show(c echo.Context) error {
	ctx, actor := caller(c)
	overview, err := p.Usage.Overview(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.UsagePage(overview))
}

func (p UsagePages) restrict(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	community, contract := c.Param("name"), c.Param("contract")
	stored := func(ctx context.Context) (url.Values, error) {
		overview, err := p.Usage.Overview(ctx, actor, community)
		if err != nil {
			return nil, err
		}
		return views.UsersValues(overview, contract), nil
	}
	err = r.Edit(ctx, stored, func(ctx context.Context) error {
		var people []models.ID
		for _, text := range r.Values["person"] {
			id, err := models.ParseID(text)
			if err != nil {
				return err
			}
			people = append(people, id)
		}
		return p.Usage.Restrict(ctx, actor, community, contract, r.Text("who") == "chosen", people)
	}, "person")
	if err != nil {
		return err
	}
	if r.Text("who") != "chosen" {
		return page.Redirect(c, views.UsagePath(community), "Every member may use %s.", contract)
	}
	return page.Redirect(c, views.UsagePath(community), "Only the admins and %s may use %s. What is already booked stays.",
		models.Count(len(r.Values["person"]), "chosen member"), contract)
}
