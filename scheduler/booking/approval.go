package booking

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/internal/pricing"
	"github.com/berth-portal/berth/scheduler/internal/quota"
	"github.com/berth-portal/berth/scheduler/lifecycle"
)

// A booking that needs approval is refused with less than the least time for
// it, and offered with more, so that the offer is still good when it is taken.
const (
	leastTimeToApprove = models.Minute
	timeToApprove      = 15 * models.Minute
)

// judgeApprovals gives at once those that the asker could give, and keeps those
// that the booking had, if it asks for no more than was approved.
func (g gate) judgeApprovals(o *obstacles, offer *models.Offer, limits []models.Limit) {
	offer.Approvals = nil
	need := func(a models.Approval, stillCovers func(*models.Booking) bool) {
		if a.CanGive(g.asker) {
			a.GivenBy = g.asker.Label()
		} else if b := g.changing; b != nil && stillCovers(b) {
			i := slices.IndexFunc(b.Approvals, func(had models.Approval) bool { return had.Scope == a.Scope })
			if i < 0 {
				return // It was booked before the rule was made.
			}
			a.GivenBy = b.Approvals[i].GivenBy
		}
		offer.Approvals = append(offer.Approvals, a)
	}
	if above, _ := quota.NeedsApproval(limits, g.use(offer)); above != nil {
		need(models.Approval{
			Scope: models.Scope{Role: models.RoleAdmin, CommunityID: g.community.ID},
			From:  "an admin of " + g.community.Name, Why: fmt.Sprintf("it is above %s %s", above.Amount(above.Most), above.What()),
		}, func(b *models.Booking) bool {
			return offer.Cost <= b.Cost && int64(offer.Cores)*int64(offer.Length()) <= int64(b.Cores)*int64(b.Length())
		})
	}
	for _, pool := range g.pools {
		if pool.Rules.NeedsApproval {
			need(models.Approval{
				Scope: models.Scope{Role: models.RoleSiteOperator, SiteID: pool.SiteID},
				From:  "an operator of " + pool.Name, Why: "each booking of it does",
			}, func(b *models.Booking) bool { return b.Start <= offer.Start && offer.End <= b.End })
		}
	}
	if b := g.changing; b != nil && b.State == models.Confirmed && awaited(offer.Approvals) != "" && pricing.CancelFee(b, g.now) > 0 {
		// A pending booking is cancelled for nothing, which would be a way round the fee.
		o.add(models.Shortage{
			What: "time for approval", Needed: b.Prices.Steering.CancelWithin.String(), Free: models.Seconds(max(b.Start-g.now, 0)).String(),
			Limit: "this change needs approval from " + awaited(offer.Approvals) + ", and the booking is too near its start to wait for that",
		}, models.Forever)
	}
	lead := g.lead(offer)
	if g.Queued && g.changing == nil {
		return // It waits for approval before it waits for room.
	}
	if left := models.Seconds(offer.Start-g.now) - lead; awaited(offer.Approvals) != "" && left < leastTimeToApprove {
		o.add(models.Shortage{
			What: "time for approval", Needed: leastTimeToApprove.String(), Free: max(left, 0).String(),
			Limit: "it needs approval from " + awaited(offer.Approvals) + " before it begins; once it has, only they can extend it",
		}, g.now.Add(lead+timeToApprove))
	}
}

// lead is how long before its start an offer's hosts begin to get ready.
func (g gate) lead(offer *models.Offer) (lead models.Seconds) {
	for _, seating := range offer.Seating {
		site := g.snapshot.Inventory.SiteNamed(seating.Part.Site)
		lead = max(lead, site.Boot()+g.startup(site))
	}
	return lead
}

// awaited names those whose approval is missing.
func awaited(approvals []models.Approval) string {
	return strings.Join(models.Awaited(approvals), " and ")
}

// await makes a booking that has not begun pending or confirmed, as an offer's approvals require.
func (g gate) await(b *models.Booking, offer *models.Offer) {
	b.Approvals = offer.Approvals
	if b.State.Underway() {
		return
	}
	if awaited(b.Approvals) == "" {
		b.State, b.DecideBy = models.Confirmed, 0
		return
	}
	_, within := quota.NeedsApproval(g.limits(offer.End), g.use(offer))
	if b.State, b.DecideBy = models.Pending, cmp.Or(b.DecideBy, g.now.Add(within)); !g.Queued {
		b.DecideBy = min(b.DecideBy, offer.Start.Add(-g.lead(offer)))
	}
}

// Awaiting lists the pending bookings that the actor can approve, the most urgent first.
func (s *Service) Awaiting(ctx context.Context, actor models.Actor) ([]models.Booking, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	if !slices.ContainsFunc(actor.Grants, func(g models.Grant) bool { return g.Role != models.RoleMember }) {
		return nil, nil
	}
	const most = 10 * models.MaxPage
	pending, err := s.read(ctx, models.BookingFilter{States: []models.State{models.Pending}, Order: models.Soonest, Limit: most})
	pending = slices.DeleteFunc(pending, func(b models.Booking) bool { return !b.AwaitsApprovalOf(actor) })
	slices.SortStableFunc(pending, func(a, b models.Booking) int { return int(a.DecideBy - b.DecideBy) })
	return pending, err
}

// Approve gives every approval that the actor can. The booking must still be at
// the revision that they saw. With the last approval it is confirmed, at no further cost.
func (s *Service) Approve(ctx context.Context, actor models.Actor, id models.ID, sequence int) (*models.Booking, error) {
	return s.decide(ctx, actor, id, func(tx *calendar.Tx, b *models.Booking) error {
		if b.Sequence != sequence {
			return models.Conflict("this booking has changed since you saw it; look at it again")
		}
		for i, a := range b.Approvals {
			if a.GivenBy == "" && a.CanGive(actor) {
				b.Approvals[i].GivenBy = actor.Label()
			}
		}
		if others := awaited(b.Approvals); others != "" {
			if err := save(ctx, tx, b); err != nil {
				return err
			}
			return tx.Log(ctx, event(tx, actor, b, "Approved; it still waits for "+others, "", models.Span{}))
		}
		move := lifecycle.Move{To: models.Confirmed}
		if b.Unscheduled() {
			move.To = models.Queued
		}
		if err := Move(ctx, tx, actor, b, move); err != nil {
			return err
		}
		return schedule(ctx, tx, b)
	})
}

// Decline cancels a pending booking, at no cost, and tells its owner why.
func (s *Service) Decline(ctx context.Context, actor models.Actor, id models.ID, why string) (*models.Booking, error) {
	var invalid models.Invalid
	if checkName(&invalid, "reason", why); invalid != nil {
		return nil, invalid
	}
	return s.decide(ctx, actor, id, func(tx *calendar.Tx, b *models.Booking) error {
		return Move(ctx, tx, actor, b, lifecycle.Move{To: models.Cancelled, Why: strings.TrimSuffix("Declined: "+strings.TrimSpace(why), ": ")})
	})
}

func (s *Service) decide(ctx context.Context, actor models.Actor, id models.ID, decide func(*calendar.Tx, *models.Booking) error) (*models.Booking, error) {
	err := s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := visible(ctx, tx.Store, actor, id)
		switch {
		case err != nil:
			return err
		case !slices.ContainsFunc(b.Approvals, func(a models.Approval) bool { return a.CanGive(actor) }):
			return fmt.Errorf("%w: this booking does not need your approval", models.ErrForbidden)
		case !b.AwaitsApprovalOf(actor) || tx.Now >= b.DecideBy:
			return models.Conflict("this booking no longer waits for your approval")
		}
		return decide(tx, b)
	})
	return s.getAfter(ctx, actor, id, err)
}
