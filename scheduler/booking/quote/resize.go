package quote

import (
	"context"
	"slices"
	"sort"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// Growth is more workers for a running session.
type Growth struct {
	// Offer has the session's size and price with them.
	models.Offer
	// Slots are all that it then has, of which the last Added are new and of one Part.
	Slots       []models.Slot
	Part, Added int
	// Reseating makes their room.
	Reseating models.Edit
}

// AddWorkers puts them in the first part that has room for all. If none has, or a rule is in the way, the error is a *models.Refusal.
func AddWorkers(ctx context.Context, view View, actor models.Actor, b *models.Booking, running *session.Session, n int) (*Growth, error) {
	r, err := newChange(ctx, view, actor, b, models.Amendment{})
	if err != nil {
		return nil, err
	}
	if err := MayUse(ctx, view, actor, r.order.payerAt(r.now)); err != nil {
		return nil, err
	}
	snapshot, most := view.Snapshot(), 0
	for part := range b.Parts {
		if image := snapshot.Inventory.ImageNamed(b.Parts[part].Image); !running.Runs(part) || image != nil && image.Licence != "" {
			continue
		}
		if places, room, found := Spare(snapshot, r.now, b, part, n, nil); found {
			return r.grow(part, places, room)
		}
		most = max(most, sort.Search(n, func(i int) bool {
			_, _, found := Spare(snapshot, r.now, b, part, i+1, nil)
			return !found
		}))
	}
	return nil, &models.Refusal{Shortages: []models.Shortage{{
		What: "room for more workers", Needed: strconv.Itoa(n), Free: strconv.Itoa(most), Span: models.Span{Start: r.now, End: b.End},
	}}}
}

func (r *changer) grow(part int, places []models.Slot, room models.Edit) (_ *Growth, err error) {
	b, inv := r.booking, r.snapshot.Inventory
	slots, rank := slices.Clone(b.Slots()), 0
	for _, slot := range slots {
		if slot.Part == part {
			rank = max(rank, slot.Rank+1)
		}
	}
	for i, place := range places {
		slots = append(slots, models.Slot{Part: part, Rank: rank + i, HostID: place.HostID, Pins: place.Pins, Attempt: b.Sequence + 1, Joining: r.now})
	}
	added, all := Occupied(inv, b, slots[len(slots)-len(places):]), Occupied(inv, b, slots)
	// Quotas count a booking at its largest.
	offer := models.Offer{Span: b.Span, Seating: b.Seating, Approvals: b.Approvals, Cores: max(b.Cores, pricing.CountedCores(b.Prices, all)), GPUs: max(b.GPUs, all.GPUs)}
	for _, slot := range slots[len(slots)-len(places):] {
		offer.Classes = append(offer.Classes, inv.ClassUses(models.Hold{Part: part, SiteID: b.SiteOf(part), Hosts: models.HostsOf(slot.HostID)})...)
	}
	offer.Classes = append(inv.ClassUses(b.Current()...), offer.Classes...)
	offer.Items = pricing.Resized(b.Items, b.Prices, added, models.Seconds(max(0, r.now-b.Start)))
	if offer.Cost, err = Cost(offer.Items, b.Length()); err != nil {
		return nil, err
	}
	offer.Cost = max(offer.Cost, KeptFee(b))
	g := r.gate(b.Span)
	if err := g.admitLonger(b.End); err != nil {
		return nil, err
	}
	if shortages := g.judge(&offer).shortages; shortages != nil {
		return nil, &models.Refusal{Shortages: shortages}
	}
	if who := Awaited(offer.Approvals); who != "" {
		return nil, models.Conflictf("so many workers would need approval from %s; start another session for them", who)
	}
	return &Growth{Offer: offer, Slots: slots, Part: part, Added: len(places), Reseating: room}, nil
}
