package quote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// A booking that needs approval is refused with less than the least time for
// it, and offered with more, so that the offer is still good when it is taken.
const (
	leastTimeToApprove = models.Minute
	timeToApprove      = 15 * models.Minute
)

const tooSoonToApprove = "this starts too soon to be approved"

// judgeApprovals gives at once the new ones that the asker could give, and keeps those
// that the booking had, if it asks for no more than was approved. A change approves nothing that was awaited.
func (g gate) judgeApprovals(o *obstacles, offer *models.Offer, limits []models.Limit) {
	offer.Approvals = nil
	need := func(a models.Approval, stillCovers func(*models.Booking) bool) {
		if by := g.by(); a.CanGive(by) && !g.stillAwaits(a.Scope) {
			a.GivenBy = by.Label()
		} else if b := g.changing; b != nil && stillCovers(b) {
			i := slices.IndexFunc(b.Approvals, func(had models.Approval) bool { return had.Scope == a.Scope })
			if i < 0 {
				return // It was booked before the rule was made.
			}
			a.GivenBy = b.Approvals[i].GivenBy
		}
		offer.Approvals = append(offer.Approvals, a)
	}
	if approval, needed := g.adminsApproval(offer, limits); needed {
		noLarger := func(b *models.Booking) bool {
			return offer.Cost <= b.Cost && int64(offer.Cores)*int64(offer.Length()) <= int64(b.Cores)*int64(b.Length())
		}
		if g.changing != nil && approval.OfWorkflow && !g.movedByBerth && !noLarger(g.changing) {
			// The one answer for all the workflow is given to the sum that was asked for.
			o.add(models.ShortageByRule("its workflow waits for approval as a whole, so no booking of it can grow until that is given"), models.Forever)
		}
		need(approval, noLarger)
	}
	for _, pool := range g.pools {
		if pool.Rules.NeedsApproval {
			need(models.Approval{
				Scope: models.Scope{Role: models.RoleSiteOperator, SiteID: pool.SiteID},
				From:  "an operator of " + pool.Name, Why: "they approve every booking of it",
			}, func(b *models.Booking) bool { return b.Start <= offer.Start && offer.End <= b.End })
		}
	}
	if b := g.changing; b != nil && b.State == models.Confirmed && Awaited(offer.Approvals) != "" && pricing.CancelFee(b, g.now) > 0 {
		// A pending booking is cancelled for nothing, which would be a way round the fee.
		o.add(models.Shortage{
			What: "time for approval", Needed: b.Prices.Steering.CancelWithin.String(), Free: models.Seconds(max(b.Start-g.now, 0)).String(),
			Limit:    "this change needs approval from " + Awaited(offer.Approvals) + ", and the booking is too near its start to wait for that",
			Sentence: tooSoonToApprove,
		}, models.Forever)
	}
	lead := g.lead(offer)
	if g.Queued && g.changing == nil {
		return // It waits for approval before it waits for room.
	}
	if left := models.Seconds(offer.Start-g.now) - lead; Awaited(offer.Approvals) != "" && left < leastTimeToApprove {
		o.add(models.Shortage{
			What: "time for approval", Needed: leastTimeToApprove.String(), Free: max(left, 0).String(),
			Limit:    "it needs approval from " + Awaited(offer.Approvals) + " before it begins, and only they can extend it after that",
			Sentence: tooSoonToApprove,
		}, g.now.Add(lead+timeToApprove))
	}
}

// adminsApproval gives the one that an offer needs for its own size, or for that of its workflow.
func (g gate) adminsApproval(offer *models.Offer, limits []models.Limit) (_ models.Approval, needed bool) {
	if g.changing != nil {
		if i := slices.IndexFunc(g.changing.Approvals, AwaitedForWorkflow); i >= 0 {
			return g.changing.Approvals[i], true
		}
	}
	above, _ := quota.NeedsApproval(limits, *cmp.Or(g.workflow, new(quota.SizeOf(offer))))
	approval := models.Approval{Scope: models.Scope{Role: models.RoleAdmin, CommunityID: g.community.ID}, From: "an admin of " + g.community.Name}
	if above == nil {
		approval.Why = "all of the block is more than your own quota"
		return approval, g.IsBlock() && g.exceedsOwnQuota(offer, limits)
	}
	approval.Why = fmt.Sprintf("it is above %s %s", above.Amount(above.Most), above.What())
	if g.workflow != nil {
		approval.OfWorkflow = true
		approval.Why = fmt.Sprintf("its workflow, at %s credits in all, is above %s %s", g.workflow.Cost.Text(), above.Amount(above.Most), above.What())
	}
	return approval, true
}

// NeedsApproval reports whether bookings of some size in all, which end at a time, need an admin's.
func (g gate) NeedsApproval(end models.Time, size quota.Size) bool {
	above, _ := quota.NeedsApproval(g.limits(end), size)
	return above != nil
}

// AwaitedForWorkflow reports whether an approval is that of a whole workflow, and is still missing.
func AwaitedForWorkflow(a models.Approval) bool { return a.OfWorkflow && a.GivenBy == "" }

// stillAwaits reports whether the booking that is being changed waits for an approval.
func (g gate) stillAwaits(scope models.Scope) bool {
	return g.changing != nil && slices.ContainsFunc(g.changing.Approvals, func(a models.Approval) bool { return a.Scope == scope && a.GivenBy == "" })
}

// lead is how long before its start an offer's hosts begin to get ready.
func (g gate) lead(offer *models.Offer) (lead models.Seconds) {
	for _, seating := range offer.Seating {
		site := g.snapshot.Inventory.SiteNamed(seating.Part.Site)
		lead = max(lead, site.Boot()+g.startup(site))
	}
	return lead
}

// Awaited names those whose approval is missing.
func Awaited(approvals []models.Approval) string {
	return strings.Join(models.Awaited(approvals), " and ")
}

// await makes a booking that has not begun pending or confirmed, as an offer's approvals require.
func (g gate) await(b *models.Booking, offer *models.Offer) {
	b.Approvals = offer.Approvals
	if b.State.Underway() {
		return
	}
	if Awaited(b.Approvals) == "" {
		b.State, b.DecideBy = models.Confirmed, 0
		return
	}
	_, within := quota.NeedsApproval(g.limits(offer.End), quota.SizeOf(offer))
	b.State, b.DecideBy = models.Pending, cmp.Or(b.DecideBy, g.now.Add(within))
	if !g.Queued {
		b.DecideBy = min(b.DecideBy, offer.Start.Add(-g.lead(offer)))
	}
}
