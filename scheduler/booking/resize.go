package booking

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// Resize gives a running session another number of workers. New ones are paid for from now, and
// those that are dropped until they have stopped.
func (s *Service) Resize(ctx context.Context, actor models.Actor, id models.ID, workers int) (_ *models.Booking, err error) {
	defer s.countRefusal("resize", &err)
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		r, err := newRetimer(ctx, tx.Store, tx.Snapshot(), tx.Now, actor, id, models.Amendment{})
		if err != nil {
			return err
		}
		b := r.booking
		running, _ := session.New(tx.Snapshot().Inventory, b)
		if running.Processes, err = tx.ProcessesOf(ctx, id); err != nil {
			return err
		}
		has := running.Workers()
		switch spare := running.Spare(); {
		case b.State != models.Active || b.End <= tx.Now || !b.IsSession():
			return models.Conflict("workers are added and dropped while a session runs")
		case !running.Recipe.Elastic:
			return models.Conflictf("%s keeps the workers that it began with; start another session instead", r.order.runs())
		case len(b.Placeholders()) > 0:
			return models.Conflict("this session runs in an ordinary Slurm job, which keeps the nodes that it began with; start another session instead")
		case workers < has-len(spare) || workers > maxWorkers:
			return models.InvalidField("workers", "use a number from %d to %d, or end the session", has-len(spare), maxWorkers)
		case workers > has && running.IsIsolated():
			return models.Conflict("the machines of this session's site cannot reach each other, so it can have no more workers")
		case workers == has:
			return nil
		case workers > has:
			err = r.addWorkers(ctx, tx, running, workers-has)
		default:
			b.CancelFee = cancelFee(tx.Snapshot(), b, actor, tx.Now)
			err = dismiss(ctx, tx, b, func(slot models.Slot) bool { return slices.ContainsFunc(spare[:has-workers], slot.Is) })
		}
		return cmp.Or(err, tx.Log(ctx, event(tx, actor, b, fmt.Sprintf("Changed from %s to %d", models.Count(has, "worker"), workers), "", models.Span{})))
	})
	return s.getAfter(ctx, actor, id, err)
}

// addWorkers adds them to the first part that has room for all.
func (r *retimer) addWorkers(ctx context.Context, tx *calendar.Tx, running *session.Session, n int) error {
	b, most := r.booking, 0
	if err := mayUse(ctx, tx.Store, r.order.asker, r.order.payerAt(tx.Now)); err != nil {
		return err
	}
	for part := range b.Parts {
		if image := tx.Snapshot().Inventory.ImageNamed(b.Parts[part].Image); !running.Runs(part) || image != nil && image.Licence != "" {
			continue
		}
		if places, room, found := spare(tx.Snapshot(), tx.Now, b, part, n, nil); found {
			return r.join(ctx, tx, part, places, room)
		}
		most = max(most, sort.Search(n, func(i int) bool {
			_, _, found := spare(tx.Snapshot(), tx.Now, b, part, i+1, nil)
			return !found
		}))
	}
	return &models.Refusal{Shortages: []models.Shortage{{
		What: "room for more workers", Needed: strconv.Itoa(n), Free: strconv.Itoa(most), Span: models.Span{Start: tx.Now, End: b.End},
	}}}
}

func (r *retimer) join(ctx context.Context, tx *calendar.Tx, part int, places []models.Slot, room models.Edit) (err error) {
	b, inv := r.booking, tx.Snapshot().Inventory
	slots, rank := slices.Clone(b.Slots()), 0
	for _, slot := range slots {
		if slot.Part == part {
			rank = max(rank, slot.Rank+1)
		}
	}
	for i, place := range places {
		slots = append(slots, models.Slot{Part: part, Rank: rank + i, HostID: place.HostID, Pins: place.Pins, Attempt: b.Sequence + 1, Joining: tx.Now})
	}
	added, all := occupied(inv, b, slots[len(slots)-len(places):]), occupied(inv, b, slots)
	// Quotas count a booking at its largest.
	offer := models.Offer{Span: b.Span, Seating: b.Seating, Approvals: b.Approvals, Cores: max(b.Cores, pricing.CountedCores(b.Prices, all)), GPUs: max(b.GPUs, all.GPUs)}
	offer.Items = pricing.Resized(b.Items, b.Prices, added, models.Seconds(max(0, tx.Now-b.Start)))
	if offer.Cost, err = cost(offer.Items, b.Length()); err != nil {
		return err
	}
	offer.Cost = max(offer.Cost, keptFee(b))
	g := r.gate(b.Span)
	if err := g.admitLonger(b.End); err != nil {
		return err
	}
	if shortages := g.judge(&offer).shortages; shortages != nil {
		return &models.Refusal{Shortages: shortages}
	}
	if who := awaited(offer.Approvals); who != "" {
		return models.Conflictf("so many workers would need approval from %s; start another session for them", who)
	}
	b.Items, b.Cores, b.GPUs = offer.Items, offer.Cores, offer.GPUs
	recount(b, part, len(places))
	if err := payFor(ctx, tx, b, offer.Cost); err != nil {
		return err
	}
	return moveSlots(ctx, tx, b, part, slots, room)
}

// occupied is what some slots are charged for, with the site of the first.
func occupied(inv *models.Inventory, b *models.Booking, slots []models.Slot) plan.Usage {
	sum := plan.Usage{Site: inv.Site(b.SiteOf(slots[0].Part))}
	for _, slot := range slots {
		size, host := b.Parts[slot.Part].Size, inv.Host(slot.HostID)
		if b.Parts[slot.Part].WholeHosts() > 0 {
			size = host.Size
		}
		sum.Cores, sum.GPUs, sum.MemoryCores = sum.Cores+size.Cores, sum.GPUs+size.GPUs, sum.MemoryCores.Add(host.MemoryCores(size))
	}
	return sum
}

func recount(b *models.Booking, part, by int) {
	if b.Parts = slices.Clone(b.Parts); b.Parts[part].Instances > 0 {
		b.Parts[part].Instances += by
	} else {
		b.Parts[part].Hosts += by
	}
}

// dismiss has the runner stop some workers. They stay held until it has.
func dismiss(ctx context.Context, tx *calendar.Tx, b *models.Booking, which func(models.Slot) bool) error {
	b.Moved = slices.Clone(b.Slots())
	for i, slot := range b.Moved {
		b.Moved[i].Leaving = slot.Leaving || which(slot)
	}
	return cmp.Or(save(ctx, tx, b), tx.WakeBooking(ctx, b.ID, tx.Now))
}

// Release frees the slot of a worker that has stopped, and gives back the price of the rest of its time.
// One that never became ready costs nothing.
func Release(ctx context.Context, tx *calendar.Tx, b *models.Booking, slot models.Slot) error {
	size, from := occupied(tx.Snapshot().Inventory, b, []models.Slot{slot}), cmp.Or(slot.Joining, slot.EmptySince, tx.Now)
	if b.StartedAt == 0 {
		from, b.Cores, b.GPUs = b.Start, max(0, b.Cores-pricing.CountedCores(b.Prices, size)), b.GPUs-size.GPUs
	}
	dropped := plan.Usage{Site: size.Site, Cores: -size.Cores, GPUs: -size.GPUs, MemoryCores: size.MemoryCores.Neg()}
	b.Items = pricing.Resized(b.Items, b.Prices, dropped, models.Seconds(max(0, from-b.Start)))
	credits, err := cost(b.Items, b.Length())
	if err != nil {
		return err
	}
	recount(b, slot.Part, -1)
	return cmp.Or(
		reprice(ctx, tx, b, max(credits, keptFee(b))),
		tx.DeleteProcess(ctx, b.ID, slot.Part, slot.Rank),
		setSlots(ctx, tx, b, slot.Part, slices.DeleteFunc(slices.Clone(b.Slots()), slot.Is)))
}
