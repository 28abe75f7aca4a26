package notices_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/calendar"
)

func (w *world) outbox() display.Outbox {
	w.t.Helper()
	outbox, err := w.Outbox(w.t.Context(), w.as("operator"))
	must.OK(w.t, err)
	return outbox
}

func TestADeadServerLosesNothing(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.server.SetDown(true)
	for _, name := range []string{"First", "Second"} {
		w.book(name, 200*models.Day)
		w.settle()
		if w.Send(ctx) == nil {
			t.Fatal("the server is down")
		}
		w.Clock.Advance(30 * 24 * time.Hour)
		must.OK(w.t, w.Tidy(ctx))
	}
	if outbox := w.outbox(); outbox.Waiting != 2 || !strings.Contains(outbox.Oldest[0].Error, "shutting down") || len(w.inbox("member")) != 2 {
		t.Errorf("%+v", outbox)
	}
	w.server.SetDown(false)
	w.expectMail("member: Confirmed: First", "member: Confirmed: Second")
	if w.outbox().Waiting != 0 {
		t.Error("sent mail still waits")
	}
}

func TestARefusedAddressHoldsUpNoOther(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	b := w.book("Review", models.Day)
	w.expectMail("member: Confirmed: Review")
	w.server.Answer("busy@example.com", 451)
	w.server.Answer("gone@example.com", 550)
	w.invite(b, "busy@example.com", "gone@example.com", "there@example.com")
	w.expectMail("there: Invitation: Review")
	w.server.Answer("busy@example.com", 0)
	w.server.Answer("gone@example.com", 0)
	w.expectMail()
	w.Clock.Advance(time.Minute)
	w.expectMail("busy: Invitation: Review")
	if outbox := w.outbox(); outbox.Waiting != 1 || outbox.Oldest[0].Due != models.Forever || outbox.Oldest[0].Body != "" {
		t.Errorf("%+v", outbox)
	}
	if err := w.Retry(ctx, w.as("north-operator")); !errors.Is(err, models.ErrForbidden) {
		t.Error(err)
	}
	must.OK(w.t, w.Retry(ctx, w.as("operator")))
	must.OK(w.t, w.SendTest(ctx, w.as("operator")))
	w.expectMail("gone: Invitation: Review", "operator: A test from Berth")
}

func TestWorkersAtOnceTellEachThingOnce(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	b := w.book("Review", 20*models.Minute)
	var guests []string
	for i := range 8 {
		guests = append(guests, fmt.Sprintf("guest%d@example.com", i))
	}
	w.expectMail("member: Confirmed: Review")
	w.invite(b, guests...)
	w.did(w.bookings.Amend(ctx, w.as("member"), b.ID, models.Amendment{Duration: new(2 * models.Hour)}))
	w.Clock.Advance(6 * time.Minute)
	for range 2 {
		var workers sync.WaitGroup
		for range 3 {
			other := *w.Service
			other.Store = w.Open()
			other.Calendar = calendar.New(other.Store, w.Clock)
			workers.Go(func() {
				if err := other.Remind(ctx); err != nil {
					t.Error(err)
				}
				if err := other.Pass(ctx); err != nil {
					t.Error(err)
				}
				if err := other.Send(ctx); err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
		w.Clock.Advance(20 * time.Second)
	}
	// Each is told of the change, and either of the invitation or of the start.
	got := map[string]int{}
	for _, m := range w.server.Take() {
		got[m.To] += strings.Count(m.Text, ": Review\n")
	}
	for _, to := range append(guests, "member@example.org") {
		if got[to] != 2 {
			t.Errorf("%s was told %d things, want 2", to, got[to])
		}
	}
}
