// Package sitetest is the one test suite that every driver must pass.
package sitetest

import (
	"crypto/rand"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Subject is a driver with a real site behind it.
type Subject struct {
	// Open gives the driver anew, as a restarted worker would have it.
	Open func() site.Driver
	// Work runs until it is stopped. Each test gives it a UID of its own.
	Work site.Work
	// Running counts what is really at the site for some work, without asking the driver.
	Running func(site.Work) int
	// Starts is that count for work that has been started.
	Starts int
	// Await returns once the condition holds, and fails the test if it never does.
	Await func(t *testing.T, what string, condition func() bool)
}

type trial struct {
	*testing.T
	Subject
}

// Run tests a driver against the contract.
func Run(t *testing.T, subject Subject) {
	for _, test := range []struct {
		name string
		run  func(trial, site.Work)
	}{
		{"starting twice starts once", trial.startsOnce},
		{"stopping leaves nothing, and can be repeated", trial.stopsForGood},
		{"what was never started counts as stopped", trial.stopsNothing},
		{"other bookings and parts are left alone", trial.leavesOthers},
		{"a pause keeps work from starting and from stopping", trial.obeysAPause},
	} {
		t.Run(test.name, func(t *testing.T) {
			work := subject.Work
			work.UID = rand.Text()
			test.run(trial{t, subject}, work)
		})
	}
}

func (t trial) startsOnce(work site.Work) {
	t.start(work)
	t.start(work)
	t.expectRunning(work, t.Starts)
	t.stop(work)
}

func (t trial) stopsForGood(work site.Work) {
	t.start(work)
	t.stop(work)
	t.stop(work)
}

func (t trial) stopsNothing(work site.Work) {
	if seen := t.observe(work); seen.Present || seen.Failure != "" {
		t.Fatalf("before any start: %+v", seen)
	}
	t.stop(work)
}

func (t trial) leavesOthers(work site.Work) {
	otherBooking, otherPart := work, work
	otherBooking.UID, otherPart.Part = rand.Text(), work.Part+1
	for _, w := range []site.Work{work, otherBooking, otherPart} {
		t.start(w)
	}
	t.stop(work)
	for _, other := range []site.Work{otherBooking, otherPart} {
		if seen := t.observe(other); !seen.Ready {
			t.Fatalf("other work is no longer ready: %+v", seen)
		}
		t.expectRunning(other, t.Starts)
		t.stop(other)
	}
}

func (t trial) obeysAPause(work site.Work) {
	paused := work
	paused.Site.Paused = true
	if !paused.Site.Halted() {
		t.Skip("the driver changes nothing at its sites")
	}
	if err := t.Open().Start(t.Context(), paused); err == nil || t.observe(work).Present {
		t.Fatalf("it was started: %v", err)
	}
	t.start(work)
	if seen, err := t.Open().Stop(t.Context(), paused); err == nil || !seen.Present || !t.observe(work).Ready {
		t.Fatalf("it was stopped: %v", err)
	}
	t.stop(work)
}

func (t trial) start(work site.Work) {
	t.Helper()
	if err := t.Open().Start(t.Context(), work); err != nil {
		t.Fatal(err)
	}
	t.Await(t.T, "the work is ready", func() bool { return t.observe(work).Ready })
}

func (t trial) stop(work site.Work) {
	t.Helper()
	// As the runner does, it asks for as long as anything is there.
	t.Await(t.T, "the work is gone", func() bool {
		if _, err := t.Open().Stop(t.Context(), work); err != nil {
			t.Fatal(err)
		}
		return !t.observe(work).Present
	})
	t.expectRunning(work, 0)
}

func (t trial) observe(work site.Work) models.Observation {
	t.Helper()
	seen, err := t.Open().Observe(t.Context(), work)
	if err != nil {
		t.Fatal(err)
	}
	return seen
}

func (t trial) expectRunning(work site.Work, want int) {
	t.Helper()
	t.Await(t.T, "the site has what it should", func() bool { return t.Running(work) == want })
}
