package runner_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/queues"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

const slowStarter = `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 16, memory: 1GiB}]}]
applications: [{name: nap, startup: 30s, command: [sleep, "600"]}]`

func (w *world) startSession() *models.Booking {
	w.Helper()
	req := models.Request{Start: w.Calendar.Now(), Duration: models.Hour, Details: models.Details{Application: "nap"}, Parts: []models.Part{{Site: "lab", Hosts: 1}}}
	b, err := w.bookings.Book(w.Context(), w.member, req, "")
	must.OK(w, err)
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
	must.Get(w.bookings.Cancel(w.Context(), w.member, first.ID))
	w.runUntil(5)
	w.expect(first, models.Done, 0)
	w.startSession()
	if report := audit.Check(must.Get(w.Store.AllRows(w.Context())), w.Calendar.Now()); len(report.Breaches) > 0 {
		t.Error(report.Breaches)
	}
}

func TestASessionPreemptedWhileStartingIsNotJudgedByItsOldProcesses(t *testing.T) {
	w := newWorld(t, slowStarter)
	req := models.Request{Queued: true, Duration: models.Hour, Details: models.Details{Application: "nap"}, Parts: []models.Part{{Site: "lab", Hosts: 1}}}
	b := must.Get(w.bookings.Book(w.Context(), w.member, req, ""))
	leaveQueue := func() {
		must.OK(w, queues.New(w.Store, w.Calendar, w.Waitlist()).Start(w.Context(), b.ID, func(models.ID) bool { return true }))
		w.runUntil(models.Seconds(w.Calendar.Now() - w.zero))
	}
	leaveQueue()
	w.expect(b, models.Starting, 1) // It is ready, and waits for its start.
	must.OK(w, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error {
		preempt := lifecycle.Move{To: models.Ending, Outcome: models.Queued}
		return record.Move(w.Context(), tx, models.System(), must.Get(tx.BookingWithHolds(w.Context(), b.ID)), preempt)
	}))
	w.runUntil(2)
	w.expect(b, models.Queued, 0)

	w.site.mute = true
	leaveQueue()
	w.runUntil(40)
	w.expect(b, models.Starting, 1)
	w.site.mute = false
	w.runUntil(41)
	w.expect(b, models.Active, 1)
}

func TestAWorkerDroppedWhileItsSiteIsSilentKeepsItsHostUntilItsMachineHasGone(t *testing.T) {
	w := newCloudWorld(t)
	w.Apply(`applications: [{name: crew, elastic: true, worker: {run: work}}]`)
	part := models.Part{Instances: 2, Size: models.Size{Cores: 2}, Image: "os"}
	b := must.Get(w.bookings.Book(w.Context(), w.member, models.Request{Start: w.zero.Add(100), Duration: models.Hour, Details: models.Details{Application: "crew"}, Parts: []models.Part{part}}, ""))
	w.runUntil(110)
	w.expectOn(b, models.Active, "h1 h2")

	w.cloud.slow, w.site.observeError = "h3", errors.New("expected")
	must.Get(w.bookings.Resize(w.Context(), w.member, b.ID, 1))
	w.runUntil(120)
	w.expectOn(b, models.Active, "h1 h2")
	w.cloud.slow = ""
	w.runUntil(400)
	w.expectOn(b, models.Active, "h1")
	if len(w.cloud.machines) != 1 {
		t.Errorf("the cloud has %v", w.cloud.machines)
	}
}

func TestAWorkerThatDiesLeavesOneLineInTheHistory(t *testing.T) {
	w := newWorld(t, `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: "l[1-2]", cores: 16, memory: 1GiB}]}]
applications: [{name: crew, elastic: true, worker: {run: work}}]`)
	for rank, host := range []string{"l1", "l2"} {
		w.site.processes = append(w.site.processes, models.Process{Rank: rank, Host: host, Running: true, Report: "berth: ready\n"})
	}
	b := must.Get(w.bookings.Book(w.Context(), w.member, models.Request{Start: w.zero, Duration: models.Hour, Details: models.Details{Application: "crew"}, Parts: []models.Part{{Site: "lab", Hosts: 2}}}, ""))
	w.runUntil(100)
	w.site.processes[1].Running, w.site.processes[1].ExitCode = false, new(137)
	w.runUntil(200)
	w.site.processes[1].Output = "Killed"
	w.runUntil(300)
	w.expect(b, models.Active, 1)
	history := must.Get(w.Store.EventsOf(w.Context(), b.ID))
	history = slices.DeleteFunc(history, func(e models.Event) bool { return !strings.HasPrefix(e.What, "A worker failed on l2: exit code 137") })
	if len(history) != 1 || history[0].Untold != models.NoticeAtRisk {
		t.Errorf("the history has %v", history)
	}
}

func TestASessionFailsOnceItsSiteNoLongerRunsItsApplication(t *testing.T) {
	w := newWorld(t, slowStarter)
	b := w.startSession()
	w.Apply(strings.Replace(slowStarter, "driver: local,", "driver: local, applications: [mpi],", 1))
	w.runUntil(5 * models.Minute)
	b = w.expect(b, models.Failed, 0)
	if !strings.Contains(b.Reason, "no longer runs nap") {
		t.Error(b.Reason)
	}
}

func TestAJobThatIsStoppedAtItsLimitDidNotFinish(t *testing.T) {
	w := newWorld(t, slowStarter)
	req := models.Request{Start: w.zero.Add(100), Duration: models.Minute, Details: models.Details{Application: "nap"}, Parts: []models.Part{{Site: "lab", Hosts: 1}}}
	b := must.Get(w.bookings.Book(w.Context(), w.member, req, ""))
	w.runUntil(300)
	if ended := w.expect(b, models.Done, 0); !ended.Unfinished() || ended.Succeeded() || ended.Reason != "Its time ran out before it had finished" {
		t.Errorf("it ended as %+v, since %q", ended.Delivery, ended.Reason)
	}
	events := must.Get(w.bookings.History(w.Context(), w.member, b.ID))
	if !slices.ContainsFunc(events, func(e models.Event) bool { return e.Untold == models.NoticeUnfinished }) {
		t.Errorf("nobody is told: %v", events)
	}
}

func TestDroppingWorkersDoesNotEscapeTheFee(t *testing.T) {
	w := newCloudWorld(t)
	w.Apply(`
applications: [{name: crew, elastic: true, worker: {run: work}}]
communities:
  - name: physics
    members: [member@example.org]
    contracts: [{name: physics-silver, default: true, prices: {core_hour: 1}, steering: {cancel_fee: 75, cancel_within: 1h}}]`)
	part := models.Part{Instances: 2, Size: models.Size{Cores: 2}, Image: "os"}
	b := must.Get(w.bookings.Book(w.Context(), w.member, models.Request{Start: w.zero.Add(100), Duration: models.Hour, Details: models.Details{Application: "crew"}, Parts: []models.Part{part}}, ""))
	w.runUntil(110)
	must.Get(w.bookings.Resize(w.Context(), w.member, b.ID, 1))
	w.runUntil(4000)
	if ended := w.expect(b, models.Done, 0); ended.Cost != b.Cost*3/4 || ended.Fee == 0 {
		t.Errorf("it was booked for %s, and cost %s with a fee of %s", b.Cost, ended.Cost, ended.Fee)
	}
}
