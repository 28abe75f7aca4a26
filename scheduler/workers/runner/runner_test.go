package runner_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

func TestABookingStartsAndEndsOnTimeAndIsChargedOnce(t *testing.T) {
	w := newWorld(t)
	b := w.book(100, 225, "south")
	w.runUntil(99)
	w.expect(b, models.Confirmed, 0)
	w.runUntil(100)
	w.expect(b, models.Active, 1)
	w.runUntil(324)
	w.expect(b, models.Active, 1)
	w.runUntil(325)
	done := w.expect(b, models.Done, 0)
	if done.StartedAt != b.Start || done.EndedAt != b.End {
		t.Errorf("it ran from %v to %v", done.StartedAt, done.EndedAt)
	}
	w.expectCharged("1")
	var states []models.State
	for _, event := range must.Get(w.bookings.History(w.Context(), w.member, b.ID)) {
		states = append(states, event.State)
	}
	if fmt.Sprint(states) != "[confirmed starting active ending done]" {
		t.Errorf("the log has %v", states)
	}
}

func TestATaskDeliveredEarlyTwiceOrAfterTheEndDoesNothing(t *testing.T) {
	w := newWorld(t)
	b := w.book(10, 10, "south")
	step := w.stepOf(b)
	for _, second := range []models.Seconds{9, 10, 10, 20, 20, 30} {
		w.setClock(second)
		must.OK(w, w.runner.Run(w.Context(), step.ID))
	}
	w.expect(b, models.Done, 0)
	if w.site.starts != 1 {
		t.Errorf("it was started %d times", w.site.starts)
	}
}

func TestEveryPartIsReadyBeforeTheStartAndNoneIsUsableEarlier(t *testing.T) {
	w := newWorld(t, "sites: [{name: south, driver: manual, boot_time: 30s}]")
	b := w.book(100, 60, "north", "south")
	w.runUntil(69)
	w.expect(b, models.Confirmed, 0)
	w.runUntil(99)
	if starting := w.expect(b, models.Starting, 1); slices.ContainsFunc(starting.Holds, func(h models.Hold) bool { return !h.Pinned }) {
		t.Errorf("a driver was told of hosts that are not pinned: %+v", starting.Holds)
	}
	w.runUntil(100)
	w.expect(b, models.Active, 2)
}

func TestTheNextBookingWaitsUntilTheLastHasLeftItsHost(t *testing.T) {
	w := newWorld(t)
	first, second := w.book(10, 10, "south"), w.book(20, 100, "south")
	w.runUntil(19)
	w.site.stopError = errors.New("no answer")
	w.runUntil(25)
	w.expect(first, models.Ending, 1)
	w.expect(second, models.Confirmed, 0)
	w.site.stopError = nil
	w.runUntil(30)
	w.expect(first, models.Done, 0)
	w.expect(second, models.Active, 1)
}

func TestBookingsOfOneSecondFollowEachOther(t *testing.T) {
	w := newWorld(t)
	first, second := w.book(1, 1, "south"), w.book(2, 1, "south")
	w.runUntil(3)
	w.expect(first, models.Done, 0)
	w.expect(second, models.Done, 0)
}

func TestOnePartBootsWhileAnotherWaitsForItsHost(t *testing.T) {
	w := newWorld(t, "sites: [{name: south, driver: manual, boot_time: 30s}]")
	last, joint := w.book(10, 90, "north"), w.book(100, 60, "north", "south")
	w.runUntil(99)
	w.expect(last, models.Active, 1)
	w.expect(joint, models.Starting, 1)
	w.runUntil(101)
	w.expect(joint, models.Active, 2)
}

func TestWhenPartTwoFailsNothingIsLeftRunningHeldOrCharged(t *testing.T) {
	w := newWorld(t)
	w.site.failsAt = "south"
	b := w.book(10, 3600, "north", "south")
	w.runUntil(10)
	if failed := w.expect(b, models.Failed, 0); !strings.Contains(failed.Reason, "no power") || len(failed.Holds) > 0 {
		t.Errorf("reason %q, holds %v", failed.Reason, failed.Holds)
	}
	w.expectCharged("0")
}

func TestAStartThatKeepsFailingBacksOffIsListedAndIsGivenUp(t *testing.T) {
	w := newWorld(t)
	w.site.startError = errors.New("controller down")
	b := w.book(0, 3600, "south")
	w.runUntil(20)
	if w.site.starts != 5 {
		t.Errorf("tried %d times, not at 0, 1, 3, 7 and 15", w.site.starts)
	}
	steps, operator := runner.NewSteps(w.Store, w.Calendar), w.Actor("operator@example.org")
	trouble := must.Get(steps.Troubled(w.Context(), operator))
	if len(trouble.Steps) != 1 || trouble.Steps[0].Error != "south: controller down" || trouble.Bookings[b.ID].Name != b.Name {
		t.Fatalf("listed %+v", trouble.Steps)
	}
	for _, email := range []string{"lead@example.org", "north-operator@example.org"} {
		_, err := steps.Troubled(w.Context(), w.Actor(email))
		if retry := steps.Retry(w.Context(), w.Actor(email), trouble.Steps[0].ID); !errors.Is(err, models.ErrForbidden) || !errors.Is(retry, models.ErrForbidden) {
			t.Errorf("%s: %v, %v", email, err, retry)
		}
	}
	must.OK(w, steps.Retry(w.Context(), operator, trouble.Steps[0].ID))
	w.runUntil(20)
	if w.site.starts != 6 {
		t.Error("the retry did not run at once")
	}
	w.runUntil(300)
	if failed := w.expect(b, models.Failed, 0); !strings.Contains(failed.Reason, "controller down") {
		t.Errorf("reason %q", failed.Reason)
	}
	w.expectCharged("0")
}

func TestASilentSiteDoesNotDelayTheEnd(t *testing.T) {
	w := newWorld(t)
	b := w.book(0, 100, "south")
	w.runUntil(1)
	w.site.observeError = errors.New("no answer")
	w.runUntil(99)
	w.expect(b, models.Active, 1)
	w.runUntil(100)
	w.expect(b, models.Ending, 0)
}

func TestWorkThatIsAlreadyGoneAtTheEndCountsAsDone(t *testing.T) {
	w := newWorld(t)
	b := w.book(0, 3600, "south")
	w.runUntil(0)
	clear(w.site.running)
	w.setClock(3600)
	w.runUntil(3600)
	w.expect(b, models.Done, 0)
}

func TestCancellingDuringTheStartLeavesNothing(t *testing.T) {
	w := newWorld(t)
	b := w.book(0, 3600, "north", "south")
	w.site.duringStart = func() { must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID)) }
	w.runUntil(0)
	if cancelled := w.expect(b, models.Cancelled, 0); len(cancelled.Holds) > 0 {
		t.Errorf("it still holds %v", cancelled.Holds)
	}
	w.expectCharged("0")
}

func TestAfterAnOutageNothingStartsLateAndOnlyUsableTimeIsCharged(t *testing.T) {
	w := newWorld(t)
	missed, late := w.book(10, 100, "south"), w.book(0, 7200, "south")
	w.setClock(3600)
	w.runUntil(3600)
	w.expect(missed, models.Failed, 0)
	w.setClock(7200)
	w.runUntil(7200)
	w.expect(late, models.Done, 0)
	w.expectCharged("16")
	if w.site.starts != 1 {
		t.Errorf("%d starts", w.site.starts)
	}
}

func TestAnApplicationThatEndsGivesTheRestBack(t *testing.T) {
	for code, want := range []models.State{models.Done, models.Failed} {
		t.Run(string(want), func(t *testing.T) {
			w := newWorld(t, `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 16, memory: 1GiB}]}]
applications: [{name: hello, command: [echo, hello]}]`)
			b := must.Get(w.bookings.Book(w.Context(), w.member, models.Request{Start: w.zero, Duration: 3600, Details: models.Details{Application: "hello"}, Parts: []models.Part{{Hosts: 1}}}, ""))
			w.runUntil(0)
			w.site.exitCode = &code
			w.setClock(900)
			w.runUntil(900)
			w.expect(b, want, 0)
			w.expectCharged("4")
			if processes := must.Get(w.Sessions().Processes(w.Context(), w.member, b.ID)); len(processes) != 1 || *processes[0].ExitCode != code {
				t.Errorf("stored %+v", processes)
			}
		})
	}
}

func TestABookingStrandedAtItsStartFailsUncharged(t *testing.T) {
	w := newWorld(t)
	b := w.book(10, 3600, "south")
	south := must.Get(w.Calendar.Snapshot(w.Context())).Inventory.ClassesAt(b.Holds[0].SiteID)[0]
	must.Get(maintenance.New(w.Store, w.Calendar).Schedule(w.Context(), models.System(), &models.Maintenance{SiteID: south.SiteID, Hosts: south.Hosts, Span: b.Span, Reason: "Power"}))
	w.runUntil(10)
	w.expect(b, models.Failed, 0)
	w.expectCharged("0")
}

func TestAWriteUnderAStaleLeaseIsRefused(t *testing.T) {
	w := newWorld(t)
	b := w.book(0, 3600, "south")
	step := w.stepOf(b)
	// Stands for a worker that stalls past its lease, which another then takes.
	w.site.duringStart = func() {
		must.Get(w.Store.TakeOverSteps(w.Context(), []models.ID{step.ID}, "", "another", models.SpanOf(b.End, 10)))
	}
	must.OK(w, w.runner.Run(w.Context(), step.ID))
	w.expect(b, models.Starting, 1)
	if lease := w.stepOf(b).Lease; lease != "another" {
		t.Errorf("the lease is %q", lease)
	}
}

func TestAKilledWorkersStepIsTakenOnceItsLeaseRunsOut(t *testing.T) {
	w := newWorld(t)
	b := w.book(0, 3600, "south")
	must.Get(w.Store.LeaseSteps(w.Context(), []models.ID{w.stepOf(b).ID}, "", "killed", models.SpanOf(b.Start, 4)))
	w.runUntil(3)
	w.expect(b, models.Confirmed, 0)
	w.runUntil(4)
	w.expect(b, models.Active, 1)
	history := must.Get(w.Store.EventsOf(w.Context(), b.ID))
	history = slices.DeleteFunc(history, func(e models.Event) bool { return !strings.Contains(e.What, "died or stalled") })
	if len(history) != 1 {
		t.Errorf("the history has %d lines about the dead worker", len(history))
	}
}

func TestAnApplicationIsLeftToTheWorkerThatItsSiteNames(t *testing.T) {
	w := newWorld(t, `
sites: [{name: lab, driver: local, local: {user: apps, worker: bench}, hosts: [{names: l1, cores: 1, memory: 1GiB}]}]
applications: [{name: hello, command: [echo, hello]}]`)
	b := must.Get(w.bookings.Book(w.Context(), w.member, models.Request{Start: w.Calendar.Now(), Duration: 60, Details: models.Details{Application: "hello"}, Parts: []models.Part{{Hosts: 1}}}, ""))
	must.OK(w, w.runner.Run(w.Context(), w.stepOf(b).ID))
	w.expect(b, models.Confirmed, 0)
	w.runner.Worker = "bench"
	w.runUntil(0)
	w.expect(b, models.Active, 1)
}

func TestADutyRunsAtItsIntervalAndWhenRoomAppears(t *testing.T) {
	w := newWorld(t)
	var ran []models.Seconds
	w.runner.Duties[models.DutyReplace] = runner.Duty{Every: 60, Run: func(context.Context) error {
		ran = append(ran, models.Seconds(w.Calendar.Now()-w.zero))
		return nil
	}}
	b := w.book(1000, 10, "south")
	w.runUntil(70)
	must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
	w.runUntil(135)
	if !slices.Equal(ran, []models.Seconds{0, 60, 70, 130}) {
		t.Errorf("it ran at %v", ran)
	}
}

func TestAWorkerThatHasLostItsLeaseStartsNothing(t *testing.T) {
	w := newWorld(t)
	b := w.book(0, 3600, "south")
	// The site's answer is so long in coming that the booking is cancelled, and another worker ends it.
	w.site.duringObserve = func() {
		w.site.duringObserve = nil
		w.setClock(10)
		must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
		w.runUntil(10)
	}
	must.OK(w, w.runner.Run(w.Context(), w.stepOf(b).ID))
	w.expect(b, models.Cancelled, 0)
}

func TestAnEndWakesTheNextBookingOnItsHostsThoughThatIsPinned(t *testing.T) {
	w := newWorld(t, `sites: [{name: one, hosts: [{names: o1, cores: 1, memory: 1GiB}]}]`)
	w.book(0, 10, "one")
	next := w.book(10, 10, "one")
	must.OK(w, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error { return record.PinAt(w.Context(), tx, next.ID, next.SiteOf(0)) }))
	w.runUntil(10)
	w.expect(next, models.Active, 1)
}
