package handlers

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/queues"
	"github.com/berth-portal/berth/views"
)

// CalendarPage is the calendar, in all its views.
type CalendarPage struct {
	Agenda *agenda.Service
	Queues *queues.Service
}

// Mount adds the page's route.
func (p CalendarPage) Mount(e *echo.Echo) { e.GET("/calendar", p.show, signedIn) }

func (p CalendarPage) show(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	view := views.Calendar{CalendarQuery: readCalendarQuery(r, views.ViewerOf(ctx))}
	if view.Choices, err = p.Agenda.Choices(ctx, actor); err != nil {
		return err
	}
	view.Step = models.Hour
	if view.View == views.MonthView {
		view.Step = 6 * models.Hour
	}
	if view.Agenda, err = p.Agenda.Read(ctx, actor, view.AgendaFilter); err == nil {
		view.Capacity = view.Agenda.Capacity
	} else if !r.Rejected(err) {
		return err
	}
	if view.Tentative, err = p.Queues.Tentative(ctx, actor, view.During); err != nil {
		return err
	}
	view.Form = r.Form
	status := http.StatusOK
	if r.Err() != nil {
		status = http.StatusUnprocessableEntity
	}
	return page.Render(c, status, views.CalendarPage(view))
}

func readCalendarQuery(r *form.Reader, viewer *views.Viewer) views.CalendarQuery {
	q := views.CalendarQuery{View: r.Text("view"), AgendaFilter: display.AgendaFilter{
		Site: r.Text("site"), Class: r.Text("class"), Pool: r.Text("pool"), Community: r.Text("community"), Page: max(r.Int("page"), 1) - 1,
	}}
	if !slices.Contains([]string{views.WeekView, views.MonthView, views.AgendaView}, q.View) {
		q.View = views.TimelineView
	}
	q.Zoom, q.Booking = min(max(r.Int("zoom"), 0), 7), models.ID(r.Int("booking"))
	date := form.Parse(r, "date", parseDate)
	if date.IsZero() {
		date = viewer.Now.In(viewer.Zone)
	}
	q.Date = time.Date(date.Year(), date.Month(), date.Day(), 12, 0, 0, 0, viewer.Zone)
	q.During = q.Days()
	return q
}

func parseDate(text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil || date.Year() < 2000 || date.Year() > 2999 {
		return date, errors.New("write a date such as 2027-03-22")
	}
	return date, nil
}
