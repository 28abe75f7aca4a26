package workflows_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	. "github.com/berth-portal/berth/scheduler/features/queues/queuestest"
)

func limit(w *World, limits models.Limits) {
	q := models.Quota{CommunityID: w.Member.Communities()[0], Level: models.DefaultQuota, Limits: limits}
	must.Get(0, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error { return tx.PutQuota(w.Context(), q) }))
}

func TestQueuedWorkCountsAgainstQuotasFromWhenItIsAccepted(t *testing.T) {
	t.Parallel()
	for short, limits := range map[string]models.Limits{
		"credits in the quota": {Credits: new(500 * models.Credit)}, "open bookings in the quota": {Open: new(5)},
	} {
		w := NewWorld(t, models.EASY)
		limit(w, limits)
		_, err := w.Workflows().BookWorkflow(t.Context(), w.Member, queuedFlow(step("sweep", 1, 100).times(6)), "")
		says(w, err, short)
		flow := must.Get(w.Workflows().BookWorkflow(t.Context(), w.Member, queuedFlow(step("sweep", 1, 100).times(5)), ""))
		// Another process counts the same from the stored rows.
		for _, bookings := range []*booking.Service{w.Bookings, booking.New(w.Store, calendar.New(w.Store, w.Clock))} {
			for _, req := range []models.Request{Queued("bronze", 1, 100), w.Fixed(1000, 1, 100)} {
				_, err = bookings.Book(t.Context(), w.Member, req, "")
				says(w, err, short)
			}
		}
		w.RunUntil(200)
		w.Equal("what was accepted runs", must.Get(w.Workflows().Workflow(t.Context(), w.Member, flow.ID)).States, "map[done:5]")
	}
}

func TestAWorkflowNeedsApprovalAsAWholeAndGetsOneAnswer(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	limit(w, models.Limits{ApproveAboveCredits: new(200 * models.Credit)})
	operator := w.Actor("operator@example.org")
	_, small := bookFlow(w, queuedFlow(step("small", 1, 100).times(2)))
	_, approved := bookFlow(w, queuedFlow(step("sweep", 1, 100).times(2), step("merge", 1, 10, "sweep")))
	_, declined := bookFlow(w, flowWithin(w, 1000, 5000, step("sweep", 1, 100).times(3)))
	must.Get(w.Bookings.Amend(t.Context(), w.Member, declined[0].ID, models.Amendment{Start: new(w.Zero.Add(2000))}))
	w.Equal("at first", w.States(slices.Concat(small, approved, declined)...), "[active active pending pending pending pending pending pending]")
	w.Equal("listed", len(must.Get(w.Bookings.Awaiting(t.Context(), operator))), 2)
	must.Get(w.Bookings.Approve(t.Context(), operator, approved[1].ID, approved[1].Sequence))
	must.Get(w.Bookings.Decline(t.Context(), operator, declined[0].ID, "Too much"))
	w.RunUntil(200)
	w.Equal("afterwards", w.States(slices.Concat(approved, declined)...), "[done done done cancelled cancelled cancelled]")
}

func TestWhatFollowsACancelledStepWaitsForAllThatItWaitedFor(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	items := []item{step("a", 1, 100), step("b", 1, 500), step("merge", 1, 10, "a", "b"), step("report", 1, 10, "merge"), step("tidy", 1, 10).whateverEnds("report")}
	_, inQueue := bookFlow(w, queuedFlow(items...))
	_, inWindow := bookFlow(w, flowWithin(w, 0, 1000, items...))
	for _, flow := range [][]*models.Booking{inQueue, inWindow} {
		must.Get(0, w.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
			return record.Fail(t.Context(), tx, must.Get(tx.BookingWithHolds(t.Context(), flow[0].ID)), 0, "Broken")
		}))
	}
	w.RunUntil(50)
	must.Get(0, w.Windows().MoveEarlier(t.Context()))
	w.RunUntil(499)
	w.Equal("while b runs", [][]models.State{w.States(inQueue...), w.States(inWindow...)},
		"[[failed active cancelled cancelled queued] [failed active cancelled cancelled confirmed]]")
	w.RunUntil(1000)
	w.Equal("tidy's starts", w.Starts(inQueue[4], inWindow[4]), "[500 520]")
}

func TestAWorkflowIsCancelledByWhoeverNowHasItsBookings(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Apply(`communities: [{name: physics, members: [member@example.org, colleague@example.org]}]`)
	colleague := w.Actor("colleague@example.org")
	flow, runs := bookFlow(w, flowWithin(w, 1000, 5000, step("sweep", 1, 100).times(2)))
	for _, b := range runs {
		must.Get(w.Sharing().HandOver(t.Context(), w.Actor("operator@example.org"), b.ID, colleague.Email, ""))
	}
	_, err := w.Workflows().CancelWorkflow(t.Context(), w.Member, flow.ID)
	w.Equal("by its first owner", errors.Is(err, models.ErrForbidden), true)
	w.Equal("by its new one", must.Get(w.Workflows().CancelWorkflow(t.Context(), colleague, flow.ID)).States, "map[cancelled:2]")
}

func TestNoBookingGrowsWhileItsWorkflowWaitsForApproval(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	limit(w, models.Limits{ApproveAboveCredits: new(200 * models.Credit)})
	_, runs := bookFlow(w, flowWithin(w, 1000, 5000, step("sweep", 1, 100).times(3)))
	resize := func(length models.Seconds) (*models.Booking, error) {
		return w.Bookings.Amend(t.Context(), w.Member, runs[2].ID, models.Amendment{Duration: &length})
	}
	_, err := resize(10_000)
	says(w, err, "its workflow waits for approval as a whole")
	w.Equal("shortened", must.Get(resize(50)).State, models.Pending)
	must.Get(w.Bookings.Approve(t.Context(), w.Actor("operator@example.org"), runs[0].ID, runs[0].Sequence))
	must.Get(resize(10_000))
	w.Equal("extended afterwards", w.States(runs...), "[confirmed confirmed pending]")
}
