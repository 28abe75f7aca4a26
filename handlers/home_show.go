package handlers

import (
	"context"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/blocks"
	"github.com/berth-portal/berth/scheduler/features/instruments"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/workers/licences"
	"github.com/berth-portal/berth/views"
)

const nextBookings = 4

// HomePage is the first page, for members and for strangers.
type HomePage struct {
	Bookings    *booking.Service
	Blocks      *blocks.Service
	Instruments *instruments.Service
	Licences    *licences.Service
	Contracts   *contracts.Service
	Agenda      *agenda.Service
	Communities *communities.Service
	// Suggestions are the demo's things to try.
	Suggestions []views.Suggestion
}

// Mount adds the page's route.
func (p HomePage) Mount(e *echo.Echo) { e.GET("/", p.show) }

func (p HomePage) show(c echo.Context) error {
	ctx, actor := caller(c)
	if !actor.Known() {
		return page.Render(c, http.StatusOK, views.LandingPage(p.Suggestions))
	}
	choices, err := p.Agenda.Choices(ctx, actor)
	if err != nil {
		return err
	}
	home := views.Home{Inventory: choices.Inventory, Suggestions: p.Suggestions}
	if home.Next, home.More, err = p.next(ctx, actor); err != nil {
		return err
	}
	if err := p.Bookings.MarkRisksIn(ctx, actor, home.Next); err != nil {
		return err
	}
	if home.Blocks, err = p.Blocks.Open(ctx, actor); err != nil {
		return err
	}
	if home.CheckIns, err = p.Instruments.Due(ctx, actor); err != nil {
		return err
	}
	if home.Contracts, err = p.Contracts.List(ctx, actor); err != nil {
		return err
	}
	awaiting, err := p.Bookings.Awaiting(ctx, actor)
	if err != nil {
		return err
	}
	home.Awaiting = len(awaiting)
	if views.ViewerOf(ctx).SettingUp {
		home.FirstSteps = &views.FirstSteps{Inventory: choices.Inventory}
		if home.FirstSteps.Communities, err = p.Communities.List(ctx, actor); err != nil {
			return err
		}
	}
	if home.Shortfalls, err = shortfallsOf(c, p.Licences, func(b *models.Booking) bool { return b.OwnedBy(actor) }); err != nil {
		return err
	}
	if home.Capacity, err = weekAhead(ctx, actor, p.Agenda); err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.HomePage(home))
}

// weekAhead is what is free in each hour of the seven days from now.
func weekAhead(ctx context.Context, actor models.Actor, service *agenda.Service) (*display.Capacity, error) {
	viewer := views.ViewerOf(ctx)
	_, minute, second := viewer.Now.In(viewer.Zone).Clock()
	hour := viewer.Now - models.Time(60*minute+second)
	return service.Capacity(ctx, actor, display.AgendaFilter{During: models.SpanOf(hour, 7*models.Day)}, models.Hour)
}

// next puts what has a time before what waits in a queue, which a list has at its top.
func (p HomePage) next(ctx context.Context, actor models.Actor) (next []models.Booking, more bool, err error) {
	filter := coming()
	filter.Involving, filter.Limit = actor.ID, nextBookings+1
	timed := slices.DeleteFunc(filter.States, func(s models.State) bool { return s == models.Queued })
	for _, filter.States = range [][]models.State{timed, {models.Queued}} {
		found, _, err := p.Bookings.List(ctx, actor, filter)
		next = append(next, found...)
		if err != nil || len(next) > nextBookings {
			return next[:min(len(next), nextBookings)], true, err
		}
	}
	return next, false, nil
}
