package calendar_test

import (
	"reflect"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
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

// slipInSeat stores a hold without a change row, so that only a process that reads the holds can know of it.
func slipInSeat(t *testing.T, w *schedulertest.World) {
	hold := models.Hold{Span: nextYear, PoolID: must.Get(w.Store.Inventory(t.Context())).PoolNamed("solver").ID, Amount: 1}
	must.Do(w.Store.EditHolds(t.Context(), models.Edit{Put: []models.Hold{hold}}))
}

func TestNoChangeToTheInventoryHasTheHoldsReadAgain(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	other := calendar.New(w.Open(), w.Clock)
	takeSeat(t, other, nil)
	expectSeats(t, w.Calendar, 9)
	slipInSeat(t, w)
	for _, file := range []string{
		"pools: [{name: solver, kind: licence, size: 10, description: Flows}]",
		"pools: [{name: mesher, kind: licence, size: 3}]",
		"sites: [{name: south, boot_time: 30s, hosts: [{names: extra, cores: 2, memory: 1GiB}]}]",
		"sites: [{name: west, hosts: [{names: w1, cores: 1, memory: 1GiB}]}]",
		"applications: [{name: hello, command: [echo, hello]}]",
	} {
		w.Apply(file)
		for _, c := range []*calendar.Calendar{w.Calendar, other} {
			if got, want := expectSeats(t, c, 9).Inventory, must.Get(w.Store.Inventory(t.Context())); !reflect.DeepEqual(got, want) {
				t.Errorf("after %s, the inventory is not the stored one", file)
			}
		}
	}
}

func TestAnOldSnapshotIsLoadedAnewButNotByARequest(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	expectSeats(t, w.Calendar, 10)
	slipInSeat(t, w)
	must.Do(w.Calendar.Freshen(t.Context()))
	expectSeats(t, w.Calendar, 10)

	w.Clock.Advance(models.Day.Duration())
	takeSeat(t, w.Calendar, nil)
	expectSeats(t, w.Calendar, 9)
	must.Do(w.Calendar.Freshen(t.Context()))
	expectSeats(t, w.Calendar, 8)
}
