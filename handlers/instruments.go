package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/instruments"
	"github.com/berth-portal/berth/views"
)

const trainedRoute = "/pools/:name/trained"

// InstrumentPages are an instrument's list of the trained, its sign, and the page to which that leads.
type InstrumentPages struct {
	Instruments *instruments.Service
	PublicURL   string
}

// Mount adds the pages' routes.
func (p InstrumentPages) Mount(e *echo.Echo) {
	e.GET("/pools/:name/check-in", p.showCheckIn, signedIn)
	e.GET("/pools/:name/sign", p.showSign, signedIn)
	e.GET(trainedRoute, func(c echo.Context) error { return p.showTrained(c, http.StatusOK, views.Form{}) }, signedIn)
	e.POST(trainedRoute, p.train, signedIn)
	e.POST(trainedRoute+"/remove", p.untrain, signedIn)
}

func (p InstrumentPages) showCheckIn(c echo.Context) error {
	ctx, actor := caller(c)
	status, err := p.Instruments.Status(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.CheckInPage(status))
}

func (p InstrumentPages) showSign(c echo.Context) error {
	ctx, actor := caller(c)
	pool, _, err := p.Instruments.Operated(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	sign, err := views.NewSign(pool, p.PublicURL)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.SignPage(sign))
}

func (p InstrumentPages) showTrained(c echo.Context, status int, typed views.Form) error {
	ctx, actor := caller(c)
	pool, _, err := p.Instruments.Operated(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	trained, err := p.Instruments.Trained(ctx, actor, pool.Name)
	if err != nil {
		return err
	}
	return page.Render(c, status, views.TrainedPage(pool, trained, typed))
}

func (p InstrumentPages) train(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	training, uncovered, err := p.Instruments.Train(ctx, actor, c.Param("name"), r.Text("email"), r.Text("until"))
	if r.Rejected(err) {
		return p.showTrained(c, http.StatusUnprocessableEntity, r.Form)
	} else if err != nil {
		return err
	}
	return afterTraining(c, training.Person.Label()+" is recorded as trained.", uncovered)
}

func (p InstrumentPages) untrain(c echo.Context) error {
	ctx, actor := caller(c)
	uncovered, err := p.Instruments.Untrain(ctx, actor, c.Param("name"), c.FormValue("email"))
	if err != nil {
		return err
	}
	return afterTraining(c, "They are off the list.", uncovered)
}

// afterTraining lists the bookings that a change has left without training, for the operator to decide on.
func afterTraining(c echo.Context, did string, uncovered []models.Booking) error {
	next := views.PoolPath(c.Param("name")) + "/trained"
	if len(uncovered) == 0 {
		return page.Redirect(c, next, "%s", did)
	}
	excess := models.Excess{What: "Their training does not last until these end", Bookings: uncovered}
	return page.Render(c, http.StatusOK, views.ExcessPage(models.InventoryReport{Changes: []string{did}, Excesses: []models.Excess{excess}}, next))
}

func (p BookingPages) checkIn(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	err := p.Instruments.CheckIn(ctx, actor, b.ID)
	if err != nil {
		return err
	}
	return page.Redirect(c, views.BookingPath(b.ID), "Checked in. It is yours until %s; check out if you finish sooner.", views.TimeText(ctx, b.End))
}
