package booking

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Awaiting lists the pending bookings that the actor can approve, the most urgent first.
// One stands for all those of a workflow that need nothing but the workflow's approval.
func (s *Service) Awaiting(ctx context.Context, actor models.Actor) ([]models.Booking, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	if !slices.ContainsFunc(actor.Grants, func(g models.Grant) bool { return g.Role != models.RoleMember }) {
		return nil, nil
	}
	const most = 10 * models.MaxPage
	pending, err := s.Read(ctx, models.BookingFilter{States: []models.State{models.Pending}, Order: models.Soonest, Limit: most})
	slices.SortStableFunc(pending, func(a, b models.Booking) int { return int(a.DecideBy - b.DecideBy) })
	listed := map[models.ID]bool{}
	return slices.DeleteFunc(pending, func(b models.Booking) bool {
		own := slices.ContainsFunc(b.Approvals, func(a models.Approval) bool { return !a.OfWorkflow && a.GivenBy == "" && a.CanGive(actor) })
		first := decidesWorkflow(actor, &b) && !listed[b.WorkflowID]
		if first {
			listed[b.WorkflowID] = true
		}
		return !own && !first
	}), err
}

// decidesWorkflow reports whether the actor's answer for a booking is also that for the rest of its workflow.
func decidesWorkflow(actor models.Actor, b *models.Booking) bool {
	return slices.ContainsFunc(b.Approvals, func(a models.Approval) bool { return quote.AwaitedForWorkflow(a) && a.CanGive(actor) })
}

// Approve gives every approval that the actor can. The booking must still be at
// the revision that they saw. With the last approval it is confirmed, at no further cost.
func (s *Service) Approve(ctx context.Context, actor models.Actor, id models.ID, sequence int) (*models.Booking, error) {
	return s.decide(ctx, actor, id, func(tx *calendar.Tx, b *models.Booking) error {
		if b.ID == id && b.Sequence != sequence {
			return models.Conflict("this booking has changed since you saw it; look at it again")
		}
		for i, a := range b.Approvals {
			if a.GivenBy == "" && a.CanGive(actor) && (b.ID == id || a.OfWorkflow) {
				b.Approvals[i].GivenBy = actor.Label()
			}
		}
		if others := quote.Awaited(b.Approvals); others != "" {
			if err := record.Save(ctx, tx, b); err != nil {
				return err
			}
			return tx.Log(ctx, record.Event(tx, actor, b, "Approved; it still waits for "+others, "", models.Span{}))
		}
		move := lifecycle.Move{To: models.Confirmed}
		if b.Unscheduled() {
			move.To = models.Queued
		}
		if err := record.Move(ctx, tx, actor, b, move); err != nil {
			return err
		}
		return record.Schedule(ctx, tx, b)
	})
}

// Decline cancels a pending booking, at no cost, and tells its owner why.
func (s *Service) Decline(ctx context.Context, actor models.Actor, id models.ID, why string) (*models.Booking, error) {
	var invalid models.Invalid
	quote.CheckName(&invalid, "reason", why)
	if invalid != nil {
		return nil, invalid
	}
	return s.decide(ctx, actor, id, func(tx *calendar.Tx, b *models.Booking) error {
		return record.Move(ctx, tx, actor, b, lifecycle.Move{To: models.Cancelled, Why: strings.TrimSuffix("Declined: "+strings.TrimSpace(why), ": ")})
	})
}

// decide gives an answer for a booking and, where it is its workflow that needs approval, for all of that.
func (s *Service) decide(ctx context.Context, actor models.Actor, id models.ID, answer func(*calendar.Tx, *models.Booking) error) (*models.Booking, error) {
	err := s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		b, err := Visible(ctx, tx.Store, actor, id)
		switch {
		case err != nil:
			return err
		case !slices.ContainsFunc(b.Approvals, func(a models.Approval) bool { return a.CanGive(actor) }):
			return fmt.Errorf("%w: this booking does not need your approval", models.ErrForbidden)
		case !b.AwaitsApprovalOf(actor) || tx.Now >= b.DecideBy:
			return models.Conflict("this booking no longer waits for your approval")
		case !decidesWorkflow(actor, b):
			return answer(tx, b)
		}
		pending, err := tx.Bookings(ctx, models.BookingFilter{WorkflowID: b.WorkflowID, States: []models.State{models.Pending}})
		if err != nil {
			return err
		}
		// The last goes first, so that declining one cancels none that is still to be answered.
		for _, step := range slices.Backward(pending) {
			if !decidesWorkflow(actor, &step) || tx.Now >= step.DecideBy {
				continue
			}
			if err := answer(tx, &step); err != nil {
				return err
			}
		}
		return nil
	})
	return s.GetAfter(ctx, actor, id, err)
}
