package handlers

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/views"
)

// answer accepts or closes the version that the page showed. If that is stale, the page comes back with the latest.
func (p ContractPages) answer(c echo.Context, inventory *display.InventoryStatus) error {
	ctx, actor := caller(c)
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	name, number, note := c.Param("name"), f.Int("version"), f.Values.Get("note")
	var report models.InventoryReport
	outcome := models.Accepted
	switch f.Values.Get("answer") {
	case "accept":
		report, err = p.Contracts.Accept(ctx, actor, name, number, note)
	case "close":
		outcome, err = p.Contracts.Close(ctx, actor, name, number, note)
	default:
		err = models.InvalidField("", "choose whether to accept the version")
	}
	switch {
	case f.Rejected(err):
		return p.render(c, statusOf(err), inventory, f.Form)
	case err != nil:
		return err
	case len(report.Excesses) > 0:
		return showReport(c, report, views.ContractPath(name))
	case outcome == models.Accepted:
		return page.Redirect(c, views.ContractPath(name), "Version %d is agreed. These are now the terms of %s.", number, name)
	}
	return page.Redirect(c, views.ContractPath(name), "Version %d is %s.", number, outcome)
}

func (p ContractPages) chooseDefault(c echo.Context, _ *display.InventoryStatus) error {
	ctx, actor := caller(c)
	name := c.Param("name")
	if err := p.Contracts.ChooseDefault(ctx, actor, name); err != nil {
		return err
	}
	return page.Redirect(c, views.ContractPath(name), "Bookings that name no contract now use %s.", name)
}

// changeStanding shows what is still booked, and changes the standing once that is confirmed.
func (p ContractPages) changeStanding(
	question func(name string) views.Editor, change func(ctx context.Context, actor models.Actor, name, note string) error, done string,
) inventoryAction {
	return func(c echo.Context, _ *display.InventoryStatus) error {
		ctx, actor := caller(c)
		d, _, err := p.negotiable(c)
		if err != nil {
			return err
		}
		if d.Contract == nil {
			return models.ErrNotFound
		}
		f, err := form.Read(c)
		if err != nil {
			return err
		}
		status := http.StatusOK
		if c.Request().Method == http.MethodPost {
			err := change(ctx, actor, d.Name, f.Values.Get("note"))
			if err == nil {
				return page.Redirect(c, views.ContractPath(d.Name), "%s is %s. Nothing was cancelled.", d.Name, done)
			}
			status = statusOf(err)
			if !f.Rejected(err) {
				return err
			}
		}
		booked, err := p.Contracts.StillBooked(ctx, actor, d.Name)
		if err != nil {
			return err
		}
		return page.Render(c, status, views.StandingPage(question(d.Name), booked, f.Form))
	}
}
