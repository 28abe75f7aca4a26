package quote

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// Allowances gives the limits on a member's bookings in a community, and how much of each is taken.
func Allowances(ctx context.Context, view View, member models.ID, community models.Community) ([]models.Allowance, error) {
	quotas, err := view.QuotasOn(ctx, community.ID, member)
	if err != nil {
		return nil, err
	}
	everyPool := map[string]int{}
	for _, pool := range view.Snapshot().Inventory.Pools {
		everyPool[pool.Name] = 1
	}
	g := newGate(view.Snapshot(), view.Now(), Order{Request: models.Request{Pools: everyPool}, terms: terms{quotas: quotas}, community: community, owner: member})
	var rooms []models.Allowance
	for _, l := range g.limits(g.now + 1) {
		rooms = append(rooms, g.account(&models.Offer{}).Allowance(l))
	}
	return rooms, nil
}

// WhyHere says why each part of a booking that has its hosts is on them, as the calendar now is.
func WhyHere(ctx context.Context, view View, b *models.Booking) ([]models.Placement, error) {
	snapshot := view.Snapshot()
	o, err := reorder(ctx, view, b)
	if err != nil {
		return nil, err
	}
	if o.block != nil {
		snapshot = o.block.room
	}
	_ = o.resolveApplication(snapshot.Inventory) // A template that has changed since does not make the placement wrong.
	g := newGate(snapshot, view.Now(), o)
	without := snapshot.Apply(models.Edit{Drop: b.Holds})
	var placements []models.Placement
	for i, part := range b.Parts {
		placement := without.WhyHere(part, o.SessionLength(), HoldsOfPart(b, i), g.open)
		placement.Seating, placement.Jointly = b.Seating[i], b.Queue != nil && b.Queue.Allocated != nil
		if part.Site == "" || part.SplitOf > 0 {
			anywhere := part
			anywhere.Site, placement.Policy = "", o.PolicyFor(part)
			placement.Sites = without.Standings(part, o.SessionLength(), HoldsOfPart(b, i), g.now, g.dataTerms(), func(site *models.Site) string {
				_, why := g.closedTo(anywhere, site)
				return why
			})
		}
		placements = append(placements, placement)
	}
	return placements, nil
}
