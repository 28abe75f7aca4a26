package handlers

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/views"
)

const operatorsPath = "/operate/operators"

// OperatorPages is the page on which operators give and take away the roles of operator and site operator.
type OperatorPages struct{ Access *access.Service }

// Mount adds the routes.
func (h OperatorPages) Mount(e *echo.Echo) {
	e.GET(operatorsPath, func(c echo.Context) error { return h.render(c, http.StatusOK, views.Form{}) }, signedIn)
	e.POST(operatorsPath, h.appoint, signedIn)
	e.POST(operatorsPath+"/:id/remove", h.dismiss, signedIn)
}

func (h OperatorPages) render(c echo.Context, status int, f views.Form) error {
	grants, sites, err := h.Access.OperatorGrants(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, status, views.OperatorsPage(grants, sites, f))
}

func (h OperatorPages) appoint(c echo.Context) error {
	ctx, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	email, role, site := f.Text("email"), models.Role(f.Text("role")), f.Text("site")
	if err = f.Err(); err == nil {
		err = h.Access.Appoint(ctx, actor, email, role, site)
	}
	if f.Rejected(err) {
		return h.render(c, http.StatusUnprocessableEntity, f.Form)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, operatorsPath, "%s has the role, whenever they sign in with that address.", email)
}

func (h OperatorPages) dismiss(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("id"))
	if err != nil {
		return err
	}
	if err := h.Access.Dismiss(ctx, actor, id); err != nil {
		return err
	}
	if slices.ContainsFunc(actor.Grants, func(g models.Grant) bool { return g.ID == id }) {
		return page.Redirect(c, "/profile", "You have given up the role.")
	}
	return page.Redirect(c, operatorsPath, "The role is taken away.")
}
