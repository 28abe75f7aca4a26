package handlers

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) approvals(c echo.Context) error {
	pending, err := p.Bookings.Awaiting(caller(c))
	if err != nil {
		return err
	}
	choices, err := p.Agenda.Choices(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.ApprovalsPage(choices.Inventory, pending))
}

func (p BookingPages) approve(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	if b, err = p.Bookings.Approve(ctx, actor, b.ID, r.Int("seen")); err != nil {
		return err
	}
	switch {
	case b.State == models.Pending:
		return page.Redirect(c, "/approvals", "You approved “%s”. It still waits for someone else.", b.Name)
	case b.Unscheduled():
		return page.Redirect(c, "/approvals", "You approved “%s”, and it has joined the queue.", b.Name)
	}
	return page.Redirect(c, "/approvals", "You approved “%s”, and it is confirmed.", b.Name)
}

func (p BookingPages) decline(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	_, err = p.Bookings.Decline(ctx, actor, b.ID, r.Values.Get("reason"))
	if errors.As(err, new(models.Invalid)) {
		return p.showAgain(c, b, r, err)
	}
	if err != nil {
		return err
	}
	return page.Redirect(c, "/approvals", "You declined “%s”. Its slot is free, and nothing was charged.", b.Name)
}
