package booking

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

func timetableOf(c *models.Claiming) coalloc.Timetable {
	return coalloc.Timetable{Placed: c.Placed, Start: c.Start, Lateness: coalloc.LatenessAfter(c.Failures)}
}

// countsAsPlaced is when the tries begin to be counted out. A booking made long ahead counts as
// placed its longest transfer before it begins, or else it would hold idle nodes for a quarter of that long time.
func countsAsPlaced(now, begins models.Time, transfer, ahead models.Seconds) models.Time {
	return min(begins, max(now, begins.Add(-max(transfer, ahead))))
}

// ClaimsAreStale reports whether a booking that has not begun has changed, or its sites have, since its claims were timed or made.
func ClaimsAreStale(inv *models.Inventory, b *models.Booking) bool {
	if b.IsJob() || b.State != models.Confirmed && b.State != models.Pending {
		return false
	}
	untimed := b.ClaimedParts(inv) != nil && (b.Claiming == nil || b.Claiming.Start != lifecycle.Begins(b) || len(b.Claiming.Next) != len(b.Parts))
	return untimed || slices.ContainsFunc(b.Placeholders(), func(p models.Placeholder) bool { return !p.Dropped && !serves(inv, b, &p) })
}

func serves(inv *models.Inventory, b *models.Booking, p *models.Placeholder) bool {
	holds := holdsOfPart(b, p.Part)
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
	c.Placed, c.Start, b.Guarantees = countsAsPlaced(now, begins, b.LongestTransfer(), ahead), begins, models.Guarantees{}
	c.Next = slices.Repeat([]models.Time{timetableOf(c).First()}, len(b.Parts))
	return true
}

// RetimeClaims is for a booking whose claims are stale. It does not check who is asking.
func RetimeClaims(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	timeClaims(tx.Snapshot().Inventory, tx.Now, b)
	return save(ctx, tx, b)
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

// sayClaiming fills in when an offer's nodes would first be claimed.
func (q *quoter) sayClaiming(offer *models.Offer) {
	var transfer, ahead models.Seconds
	for _, move := range offer.Moves {
		transfer = max(transfer, move.Length())
	}
	for _, s := range offer.Securing {
		if s.Claims() {
			ahead = max(ahead, s.Site.ClaimAhead())
		}
	}
	for i := range offer.Securing {
		if s := &offer.Securing[i]; s.Claims() {
			begins := offer.Start.Add(-q.lead(offer))
			if at := timetableOf(&models.Claiming{Placed: countsAsPlaced(q.now, begins, transfer, ahead), Start: begins}).First(); at > q.now {
				s.At = at
			}
		}
	}
}
