package calendar_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestALateBookingIsNotReseatedOverWhatEndedBeforeTheCalendarWasLoaded(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	book := func(hosts int, length models.Seconds) *models.Booking {
		req := models.Request{Start: w.Calendar.Now(), Duration: length, Parts: []models.Part{{Site: "south", Hosts: hosts}}}
		b, err := booking.New(w.Store, w.Calendar).Book(t.Context(), w.Actor("member@example.org"), req, "")
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	book(3, models.Hour)
	late := book(1, 3*models.Hour)
	w.Clock.Advance((2 * models.Hour).Duration())

	repairs := &models.Maintenance{SiteID: late.SiteOf(0), Hosts: late.Holds[0].Hosts, Span: models.SpanOf(w.Calendar.Now(), models.Hour), Reason: "Repairs"}
	if _, err := maintenance.New(w.Store, calendar.New(w.Store, w.Clock)).Schedule(t.Context(), models.System(), repairs); err != nil {
		t.Fatal(err)
	}
	rows, err := w.Store.AllRows(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if breaches := audit.Check(rows, w.Calendar.Now()).Breaches; breaches != nil {
		t.Error(breaches)
	}
}
