package record

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// ClaimsAreStale reports whether a booking that has not begun has changed, or its sites have, since its claims were timed or made.
func ClaimsAreStale(inv *models.Inventory, b *models.Booking) bool {
	if b.IsJob() || b.State != models.Confirmed && b.State != models.Pending {
		return false
	}
	untimed := b.ClaimedParts(inv) != nil && (b.Claiming == nil || b.Claiming.Start != lifecycle.Begins(b) || len(b.Claiming.Next) != len(b.Parts))
	return untimed || slices.ContainsFunc(b.Placeholders(), func(p models.Placeholder) bool { return !p.Dropped && !serves(inv, b, &p) })
}

func serves(inv *models.Inventory, b *models.Booking, p *models.Placeholder) bool {
	holds := quote.HoldsOfPart(b, p.Part)
	if b.State != models.Confirmed || len(holds) == 0 || holds[0].SiteID != p.SiteID || holds[0].Start != p.From || !inv.Site(p.SiteID).Claims() {
		return false
	}
	if !p.Taken() {
		return b.End <= p.AskedAt.Add(p.Length)
	}
	return b.End <= p.Until && slices.Equal(models.HostsHeld(holds), p.Hosts)
}

// timeClaims mends what is stale, and reports whether anything was. A booking that has to claim its nodes is promised nothing.
func timeClaims(inv *models.Inventory, now models.Time, b *models.Booking) bool {
	if !ClaimsAreStale(inv, b) {
		return false
	}
	c := cmp.Or(b.Claiming, new(models.Claiming))
	b.Claiming = c
	for i := range c.Placeholders {
		p := &c.Placeholders[i]
		p.Dropped = p.Dropped || !serves(inv, b, p)
	}
	parts, begins := b.ClaimedParts(inv), lifecycle.Begins(b)
	if parts == nil || c.Start == begins && len(c.Next) == len(b.Parts) {
		return true
	}
	var ahead models.Seconds
	for _, part := range parts {
		ahead = max(ahead, inv.Site(b.SiteOf(part)).ClaimAhead())
	}
	c.Placed, c.Start, b.Guarantees = quote.CountsAsPlaced(now, begins, b.LongestTransfer(), ahead), begins, models.Guarantees{}
	c.Next = slices.Repeat([]models.Time{quote.TimetableOf(c).First()}, len(b.Parts))
	return true
}

// RetimeClaims is for a booking whose claims are stale. It does not check who is asking.
func RetimeClaims(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	timeClaims(tx.Snapshot().Inventory, tx.Now, b)
	return Save(ctx, tx, b)
}

// nextClaim is when a booking's claims next need its step.
func nextClaim(inv *models.Inventory, now models.Time, b *models.Booking) models.Time {
	if len(b.Placeholders()) > 0 || ClaimsAreStale(inv, b) {
		return now
	}
	next := models.Forever
	if b.State == models.Confirmed && b.Unguaranteed() {
		for _, part := range b.ClaimedParts(inv) {
			next = min(next, b.Claiming.Next[part])
		}
	}
	return next
}
