package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/views"
)

const suspensionsPath = "/operate/suspensions"

// Suspensions is the page on which operators shut a person out, and let them back in.
type Suspensions struct{ Access *access.Service }

// Mount adds the routes.
func (h Suspensions) Mount(e *echo.Echo) {
	e.GET(suspensionsPath, func(c echo.Context) error { return h.render(c, http.StatusOK, views.Form{}) }, signedIn)
	e.POST(suspensionsPath, h.suspend, signedIn)
	e.POST(suspensionsPath+"/:person/lift", h.lift, signedIn)
}

func (h Suspensions) render(c echo.Context, status int, f views.Form) error {
	people, err := h.Access.Suspended(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, status, views.SuspensionsPage(people, f))
}

func (h Suspensions) suspend(c echo.Context) error {
	ctx, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	who := f.Text("person")
	var person *models.Person
	if err = f.Err(); err == nil {
		person, err = h.Access.Suspend(ctx, actor, who)
	}
	if f.Rejected(err) {
		return h.render(c, http.StatusUnprocessableEntity, f.Form)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, suspensionsPath, "%s is suspended, and their logins, tokens and feeds have ended. Their bookings stay until someone cancels them or hands them over.", person.Label())
}

func (h Suspensions) lift(c echo.Context) error {
	ctx, actor := caller(c)
	id, err := models.ParseID(c.Param("person"))
	if err != nil {
		return err
	}
	person, err := h.Access.LiftSuspension(ctx, actor, id)
	if err != nil {
		return err
	}
	return page.Redirect(c, suspensionsPath, "%s can sign in again, and make new tokens and feeds.", person.Label())
}
