package queues_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

func (w *world) limit(limits models.Limits) {
	q := models.Quota{CommunityID: w.member.Communities()[0], Level: models.DefaultQuota, Limits: limits}
	must.Get(0, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error { return tx.PutQuota(w.Context(), q) }))
}

func TestQueuedWorkCountsAgainstQuotasFromWhenItIsAccepted(t *testing.T) {
	t.Parallel()
	for short, limits := range map[string]models.Limits{
		"credits in the quota": {Credits: new(500 * models.Credit)}, "open bookings in the quota": {Open: new(5)},
	} {
		w := newWorld(t, models.EASY)
		w.limit(limits)
		_, err := w.Workflows().BookWorkflow(t.Context(), w.member, queuedFlow(step("sweep", 1, 100).times(6)), "")
		w.says(err, short)
		flow := must.Get(w.Workflows().BookWorkflow(t.Context(), w.member, queuedFlow(step("sweep", 1, 100).times(5)), ""))
		// Another process counts the same from the stored rows.
		for _, bookings := range []*booking.Service{w.bookings, booking.New(w.Store, calendar.New(w.Store, w.Clock))} {
			for _, req := range []models.Request{queued("bronze", 1, 100), w.fixed(1000, 1, 100)} {
				_, err = bookings.Book(t.Context(), w.member, req, "")
				w.says(err, short)
			}
		}
		w.runUntil(200)
		w.equal("what was accepted runs", must.Get(w.Workflows().Workflow(t.Context(), w.member, flow.ID)).States, "map[done:5]")
	}
}

func TestAWorkflowNeedsApprovalAsAWholeAndGetsOneAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.limit(models.Limits{ApproveAboveCredits: new(200 * models.Credit)})
	operator := w.Actor("operator@example.org")
	_, small := w.bookFlow(queuedFlow(step("small", 1, 100).times(2)))
	_, approved := w.bookFlow(queuedFlow(step("sweep", 1, 100).times(2), step("merge", 1, 10, "sweep")))
	_, declined := w.bookFlow(w.flowWithin(1000, 5000, step("sweep", 1, 100).times(3)))
	must.Get(w.bookings.Amend(t.Context(), w.member, declined[0].ID, models.Amendment{Start: new(w.zero.Add(2000))}))
	w.equal("at first", w.states(slices.Concat(small, approved, declined)...), "[active active pending pending pending pending pending pending]")
	w.equal("listed", len(must.Get(w.bookings.Awaiting(t.Context(), operator))), 2)
	must.Get(w.bookings.Approve(t.Context(), operator, approved[1].ID, approved[1].Sequence))
	must.Get(w.bookings.Decline(t.Context(), operator, declined[0].ID, "Too much"))
	w.runUntil(200)
	w.equal("afterwards", w.states(slices.Concat(approved, declined)...), "[done done done cancelled cancelled cancelled]")
}

func TestWhatFollowsACancelledStepWaitsForAllThatItWaitedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	items := []item{step("a", 1, 100), step("b", 1, 500), step("merge", 1, 10, "a", "b"), step("report", 1, 10, "merge"), step("tidy", 1, 10).whateverEnds("report")}
	_, inQueue := w.bookFlow(queuedFlow(items...))
	_, inWindow := w.bookFlow(w.flowWithin(0, 1000, items...))
	for _, flow := range [][]*models.Booking{inQueue, inWindow} {
		must.Get(0, w.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
			return record.Fail(t.Context(), tx, must.Get(tx.BookingWithHolds(t.Context(), flow[0].ID)), 0, "Broken")
		}))
	}
	w.runUntil(50)
	must.Get(0, w.Windows().MoveEarlier(t.Context()))
	w.runUntil(499)
	w.equal("while b runs", [][]models.State{w.states(inQueue...), w.states(inWindow...)},
		"[[failed active cancelled cancelled queued] [failed active cancelled cancelled confirmed]]")
	w.runUntil(1000)
	w.equal("tidy's starts", w.starts(inQueue[4], inWindow[4]), "[500 520]")
}

func TestAWorkflowIsCancelledByWhoeverNowHasItsBookings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.Apply(`communities: [{name: physics, members: [member@example.org, colleague@example.org]}]`)
	colleague := w.Actor("colleague@example.org")
	flow, runs := w.bookFlow(w.flowWithin(1000, 5000, step("sweep", 1, 100).times(2)))
	for _, b := range runs {
		must.Get(w.Sharing().HandOver(t.Context(), w.Actor("operator@example.org"), b.ID, colleague.Email, ""))
	}
	_, err := w.Workflows().CancelWorkflow(t.Context(), w.member, flow.ID)
	w.equal("by its first owner", errors.Is(err, models.ErrForbidden), true)
	w.equal("by its new one", must.Get(w.Workflows().CancelWorkflow(t.Context(), colleague, flow.ID)).States, "map[cancelled:2]")
}

func TestTheQueueLeavesTheWaitingListItsHeadStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.runner.Duties[models.DutyReplace] = runner.Duty{Every: models.Minute, Run: w.Waitlist().ServeWaitingList}
	taken := w.book(w.fixed(5000, 8, 1000))
	long := w.book(queued("bronze", 8, 6000))
	w.equal("waits", w.states(long), "[queued]")
	must.Get(w.Waitlist().Wait(t.Context(), w.member, models.Wait{Request: w.fixed(5000, 8, 1000)}))
	must.Get(w.bookings.Cancel(t.Context(), w.member, taken.ID))
	must.Get(w.queues.Pass(t.Context()))
	w.runUntil(models.HeadStart - 1)
	w.equal("during the head start", w.states(long), "[queued]")
	w.runUntil(models.HeadStart + 60)
	w.equal("after it", w.states(long), "[active]")
}

func TestNoBookingGrowsWhileItsWorkflowWaitsForApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.limit(models.Limits{ApproveAboveCredits: new(200 * models.Credit)})
	_, runs := w.bookFlow(w.flowWithin(1000, 5000, step("sweep", 1, 100).times(3)))
	resize := func(length models.Seconds) (*models.Booking, error) {
		return w.bookings.Amend(t.Context(), w.member, runs[2].ID, models.Amendment{Duration: &length})
	}
	_, err := resize(10_000)
	w.says(err, "its workflow waits for approval as a whole")
	w.equal("shortened", must.Get(resize(50)).State, models.Pending)
	must.Get(w.bookings.Approve(t.Context(), w.Actor("operator@example.org"), runs[0].ID, runs[0].Sequence))
	must.Get(resize(10_000))
	w.equal("extended afterwards", w.states(runs...), "[confirmed confirmed pending]")
}
