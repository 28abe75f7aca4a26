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
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/views"
)

// UsagePages are where a community's admins see its use and share out what it has.
type UsagePages struct{ Usage *usage.Service }

// Mount adds the routes.
func (p UsagePages) Mount(e *echo.Echo) {
	e.GET("/communities/:name/usage", p.show, signedIn)
	e.POST("/communities/:name/usage", p.capMembers, signedIn)
	e.POST("/communities/:name/contracts/:contract/users", p.restrict, signedIn)
	e.GET("/communities/:name/quotas/:whom", p.showQuota, signedIn)
	e.POST("/communities/:name/quotas/:whom", p.setQuota, signedIn)
	e.POST("/communities/:name/quotas/:whom/membership", p.endMembership, signedIn)
}

func (p UsagePages) show(c echo.Context) error { return p.render(c, http.StatusOK, views.Form{}) }

// render shows the present month if the address has months that cannot be used.
func (p UsagePages) render(c echo.Context, status int, caps views.Form) error {
	ctx, actor := caller(c)
	var months views.Form
	month := func(field string) models.Month {
		month, err := models.ParseMonth(c.QueryParam(field))
		if err != nil && c.QueryParam(field) != "" {
			months.Invalid.Add(field, "write a month, such as 2027-03")
		}
		return month
	}
	overview, err := p.Usage.Overview(ctx, actor, c.Param("name"), month("month"), month("to"))
	if invalid, is := errors.AsType[models.Invalid](err); is {
		months.Invalid = append(months.Invalid, invalid...)
		overview, err = p.Usage.Overview(ctx, actor, c.Param("name"), 0, 0)
	}
	if err != nil {
		return err
	}
	months.Values = url.Values{"month": {overview.First.String()}, "to": {overview.Last.String()}}
	if months.Invalid != nil {
		status, months.Values = http.StatusUnprocessableEntity, c.QueryParams()
	}
	return page.Render(c, status, views.UsagePage(overview, months, caps))
}

func (p UsagePages) capMembers(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	people, err := ticked(r, "members")
	if err != nil {
		return err
	}
	var report models.InventoryReport
	credits, period := r.Credits("credits"), models.Period(r.Text("period"))
	if err = r.Err(); err == nil {
		report, err = p.Usage.CapMembers(ctx, actor, c.Param("name"), people, credits, period)
	}
	if r.Rejected(err) {
		return p.render(c, statusOf(err), r.Form)
	} else if err != nil {
		return err
	}
	return showReport(c, report, views.UsagePath(c.Param("name"))+"#members")
}

func ticked(r *form.Reader, field string) (people []models.ID, _ error) {
	for _, text := range r.Values[field] {
		id, err := models.ParseID(text)
		if err != nil {
			return nil, err
		}
		people = append(people, id)
	}
	return people, nil
}

func (p UsagePages) restrict(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	community, contract := c.Param("name"), c.Param("contract")
	stored := func(ctx context.Context) (url.Values, error) {
		overview, err := p.Usage.Overview(ctx, actor, community, 0, 0)
		if err != nil {
			return nil, err
		}
		return views.UsersValues(overview, contract), nil
	}
	err = r.Edit(ctx, stored, func(ctx context.Context) error {
		people, err := ticked(r, "person")
		if err != nil {
			return err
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
