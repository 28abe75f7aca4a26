package runner_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/audit"
)

const slowStarter = `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 16, memory: 1GiB}]}]
applications: [{name: nap, startup: 30s, command: [sleep, "600"]}]`

func (w *world) startSession() *models.Booking {
	w.Helper()
	req := models.Request{Start: w.Calendar.Now(), Duration: models.Hour, Application: "nap", Parts: []models.Part{{Site: "lab", Hosts: 1}}}
	b, err := w.bookings.Book(w.Context(), w.member, req, "")
	w.ok(err)
	w.runUntil(models.Seconds(w.Calendar.Now() - w.zero))
	return w.expect(b, models.Active, 1)
}

func TestASessionEndedBeforeItsStartFreesItsHostsAtOnce(t *testing.T) {
	w := newWorld(t, slowStarter)
	first := w.startSession()
	if first.Start != w.zero.Add(30) {
		t.Fatalf("it was given the start %s", first.Start)
	}
	w.setClock(5)
	must(w.bookings.Cancel(w.Context(), w.member, first.ID))
	w.runUntil(5)
	w.expect(first, models.Done, 0)
	w.startSession()
	if report := audit.Check(must(w.Store.AllRows(w.Context())), w.Calendar.Now()); len(report.Breaches) > 0 {
		t.Error(report.Breaches)
	}
}
