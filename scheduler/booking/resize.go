package booking

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// Resize gives a running session another number of workers. New ones are paid for from now, and
// those that are dropped until they have stopped.
func (s *Service) Resize(ctx context.Context, actor models.Actor, id models.ID, workers int) (_ *models.Booking, err error) {
	defer s.CountRefusal("resize", &err)
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		r, err := newChange(ctx, tx.Store, tx.Snapshot(), tx.Now, actor, id, models.Amendment{})
		if err != nil {
			return err
		}
		b := r.Booking
		running, _ := session.New(tx.Snapshot().Inventory, b)
		if running.Processes, err = tx.ProcessesOf(ctx, id); err != nil {
			return err
		}
		has := running.Workers()
		switch spare := running.Spare(); {
		case b.State != models.Active || b.End <= tx.Now || !b.IsSession():
			return models.Conflict("workers are added and dropped while a session runs")
		case !running.Recipe.Elastic:
			return models.Conflictf("%s keeps the workers that it began with; start another session instead", r.Order.Runs())
		case len(b.Placeholders()) > 0:
			return models.Conflict("this session runs in an ordinary Slurm job, which keeps the nodes that it began with; start another session instead")
		case workers < has-len(spare) || workers > quote.MaxWorkers:
			return models.InvalidField("workers", "use a number from %d to %d, or end the session", has-len(spare), quote.MaxWorkers)
		case workers > has && running.IsIsolated():
			return models.Conflict("the machines of this session's site cannot reach each other, so it can have no more workers")
		case workers == has:
			return nil
		case workers > has:
			err = addWorkers(ctx, r, tx, running, workers-has)
		default:
			b.CancelFee = quote.CancelFee(tx.Snapshot(), b, actor, tx.Now)
			err = record.Dismiss(ctx, tx, b, func(slot models.Slot) bool { return slices.ContainsFunc(spare[:has-workers], slot.Is) })
		}
		return cmp.Or(err, tx.Log(ctx, record.Event(tx, actor, b, fmt.Sprintf("Changed from %s to %d", models.Count(has, "worker"), workers), "", models.Span{})))
	})
	return s.GetAfter(ctx, actor, id, err)
}

// addWorkers adds them to the first part that has room for all.
func addWorkers(ctx context.Context, r *quote.Change, tx *calendar.Tx, running *session.Session, n int) error {
	b, most := r.Booking, 0
	if err := quote.MayUse(ctx, tx.Store, r.Order.Asker, r.Order.PayerAt(tx.Now)); err != nil {
		return err
	}
	for part := range b.Parts {
		if image := tx.Snapshot().Inventory.ImageNamed(b.Parts[part].Image); !running.Runs(part) || image != nil && image.Licence != "" {
			continue
		}
		if places, room, found := quote.Spare(tx.Snapshot(), tx.Now, b, part, n, nil); found {
			return join(ctx, r, tx, part, places, room)
		}
		most = max(most, sort.Search(n, func(i int) bool {
			_, _, found := quote.Spare(tx.Snapshot(), tx.Now, b, part, i+1, nil)
			return !found
		}))
	}
	return &models.Refusal{Shortages: []models.Shortage{{
		What: "room for more workers", Needed: strconv.Itoa(n), Free: strconv.Itoa(most), Span: models.Span{Start: tx.Now, End: b.End},
	}}}
}

func join(ctx context.Context, r *quote.Change, tx *calendar.Tx, part int, places []models.Slot, room models.Edit) (err error) {
	b, inv := r.Booking, tx.Snapshot().Inventory
	slots, rank := slices.Clone(b.Slots()), 0
	for _, slot := range slots {
		if slot.Part == part {
			rank = max(rank, slot.Rank+1)
		}
	}
	for i, place := range places {
		slots = append(slots, models.Slot{Part: part, Rank: rank + i, HostID: place.HostID, Pins: place.Pins, Attempt: b.Sequence + 1, Joining: tx.Now})
	}
	added, all := quote.Occupied(inv, b, slots[len(slots)-len(places):]), quote.Occupied(inv, b, slots)
	// Quotas count a booking at its largest.
	offer := models.Offer{Span: b.Span, Seating: b.Seating, Approvals: b.Approvals, Cores: max(b.Cores, pricing.CountedCores(b.Prices, all)), GPUs: max(b.GPUs, all.GPUs)}
	offer.Items = pricing.Resized(b.Items, b.Prices, added, models.Seconds(max(0, tx.Now-b.Start)))
	if offer.Cost, err = quote.Cost(offer.Items, b.Length()); err != nil {
		return err
	}
	offer.Cost = max(offer.Cost, quote.KeptFee(b))
	g := r.GateFor(b.Span)
	if err := g.AdmitLonger(b.End); err != nil {
		return err
	}
	if shortages := g.Judge(&offer).Shortages; shortages != nil {
		return &models.Refusal{Shortages: shortages}
	}
	if who := quote.Awaited(offer.Approvals); who != "" {
		return models.Conflictf("so many workers would need approval from %s; start another session for them", who)
	}
	b.Items, b.Cores, b.GPUs = offer.Items, offer.Cores, offer.GPUs
	record.Recount(b, part, len(places))
	if err := record.PayFor(ctx, tx, b, offer.Cost); err != nil {
		return err
	}
	return record.MoveSlots(ctx, tx, b, part, slots, room)
}
