package views_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/views"
)

func TestCalendarLoadsLibrariesOnlyWhereTheyWereBuiltIn(t *testing.T) {
	pool := models.Pool{ID: 1, Name: "solver", Size: 1}
	page := views.Calendar{
		CalendarQuery: views.CalendarQuery{View: views.TimelineView},
		Choices:       display.Choices{Inventory: models.NewInventory(nil, nil, []models.Pool{pool})},
		Agenda:        &display.Agenda{Rows: []display.AgendaRow{{Pool: &pool}}},
		Capacity:      &display.Capacity{},
	}
	for _, built := range []bool{false, true} {
		var html strings.Builder
		ctx := views.WithViewer(t.Context(), views.Viewer{Zone: time.UTC, Libraries: built})
		if err := views.CalendarPage(page).Render(ctx, &html); err != nil {
			t.Fatal(err)
		}
		says := func(text string) bool { return strings.Contains(html.String(), text) }
		if says("lib/") != built || says(`id="board"`) != built || !says(`id="agenda"`) {
			t.Errorf("with libraries %t:\n%s", built, html.String())
		}
	}
}

func TestCalendarShowsWholeLocalDays(t *testing.T) {
	for _, c := range []struct{ zone, view, date, start, end string }{
		{"Europe/Berlin", views.WeekView, "2027-03-28", "2027-03-21T23:00:00Z", "2027-03-28T22:00:00Z"},
		{"Europe/Berlin", views.MonthView, "2027-05-31", "2027-04-25T22:00:00Z", "2027-06-06T22:00:00Z"},
		// Havana's clocks skip this midnight.
		{"America/Havana", views.TimelineView, "2027-03-14", "2027-03-14T05:00:00Z", "2027-03-21T04:00:00Z"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		noon, _ := time.ParseInLocation(time.DateTime, c.date+" 12:00:00", zone)
		if days := (views.CalendarQuery{View: c.view, Date: noon}).Days(); days.Start.String() != c.start || days.End.String() != c.end {
			t.Errorf("the %s of %s in %s is %v, want %s to %s", c.view, c.date, c.zone, days, c.start, c.end)
		}
	}
}

func TestCreditsAreRoundedButNeverToNothing(t *testing.T) {
	for amount, want := range map[models.Credits]string{
		0: "0.00 credits", 1: "0.000001 credits", models.Credit: "1.00 credits", 1_250_500_000: "1,250.50 credits",
		999_999_999: "1,000.00 credits", -500_000: "−0.50 credits",
	} {
		if got := views.CreditsText(t.Context(), amount); got != want {
			t.Errorf("%d millionths read %q, want %q", amount, got, want)
		}
	}
}
