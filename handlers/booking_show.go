package handlers

import (
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/files"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) show(c echo.Context, b *models.Booking) error {
	details, err := p.details(c, b)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.BookingPage(details))
}

// news answers the page's polling: with all of it if the booking has changed since it was drawn.
func (p BookingPages) news(c echo.Context, b *models.Booking) error {
	details, err := p.details(c, b)
	if err != nil {
		return err
	}
	if c.QueryParam("seen") != strconv.Itoa(b.Sequence) {
		return page.Fragment(c, http.StatusOK, views.BookingBody(details))
	}
	c.Response().Header().Set("HX-Reswap", "none")
	return page.Fragment(c, http.StatusOK, views.BookingNews(details))
}

func (p BookingPages) whyHere(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	placements, err := p.Bookings.WhyHere(ctx, actor, b.ID)
	if err != nil {
		return err
	}
	if c.Request().Header.Get("HX-Request") != "" {
		return page.Fragment(c, http.StatusOK, views.WhyHere(placements))
	}
	return page.Render(c, http.StatusOK, views.WhyHerePage(b, placements))
}

func (p BookingPages) details(c echo.Context, b *models.Booking) (views.BookingDetails, error) {
	ctx, actor := caller(c)
	d := views.BookingDetails{Booking: b, Form: views.Form{Values: bookingValues(b)}, AgainAddress: againAddress(actor, b)}
	for _, seat := range b.Seating {
		d.HostLists = append(d.HostLists, hostlist.Compress(seat.Hosts))
	}
	choices, err := p.Agenda.Choices(ctx, actor)
	if err != nil {
		return d, err
	}
	d.Inventory = choices.Inventory
	if b.IsOwnOf(actor) && b.IsSession() {
		d.RunSite, d.RunFolder = files.FolderOf(d.Inventory, b)
	}
	if d.EarlierRuns, err = p.Queues.EarlierRuns(ctx, actor, b); err != nil {
		return d, err
	}
	if err := p.Bookings.MarkRisks(ctx, actor, b); err != nil {
		return d, err
	}
	if d.Shortfalls, err = shortfallsOf(c, p.Licences, func(short *models.Booking) bool { return short.ID == b.ID }); err != nil {
		return d, err
	}
	if d.History, err = p.Bookings.History(ctx, actor, b.ID); err != nil {
		return d, err
	}
	if d.Verdict, err = p.Bookings.Verdict(ctx, actor, b); err != nil {
		return d, err
	}
	if d.Trouble, err = p.Bookings.Trouble(ctx, actor, b); err != nil {
		return d, err
	}
	if d.Series, err = p.Bookings.Series(ctx, actor, b); err != nil {
		return d, err
	}
	if d.Neighbours, err = p.Bookings.Neighbours(ctx, actor, b); err != nil {
		return d, err
	}
	if d.Forecast, err = p.Queues.Forecast(ctx, actor, b); err != nil {
		return d, err
	}
	if d.Machines, err = p.Bookings.Machines(ctx, actor, b); err != nil {
		return d, err
	}
	if d.Supplies, err = p.Datasets.Deliveries(ctx, actor, b); err != nil {
		return d, err
	}
	if p.Images != nil {
		if d.Transfers, err = p.Images.Transfers(ctx, b); err != nil {
			return d, err
		}
	}
	if d.Block, err = p.Blocks.Status(ctx, actor, b); err != nil {
		return d, err
	}
	if d.Block != nil {
		maps.Copy(d.Form.Values, views.SeatValues(b))
	}
	if d.Session, err = p.Sessions.Session(ctx, actor, b); d.Session != nil {
		maps.Copy(d.Form.Values, views.WorkersValues(d.Session))
	}
	return d, err
}

// bookingValues fills in the forms that change a booking.
func bookingValues(b *models.Booking) url.Values {
	values := views.TimeValues(b)
	maps.Copy(values, views.NameValues(b))
	return values
}
