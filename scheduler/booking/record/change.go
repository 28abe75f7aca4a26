package record

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

func Amend(ctx context.Context, r *quote.Change, tx *calendar.Tx, actor models.Actor, a models.Amendment) error {
	b := r.Booking
	var events []models.Event
	if r.Wanted != b.Span {
		moved, err := changeTime(ctx, r, tx, actor)
		if err != nil {
			return err
		}
		events = append(events, moved)
	}
	if a.Name != nil && *a.Name != b.Name {
		events = append(events, Event(tx, actor, b, fmt.Sprintf("Renamed from “%s”", b.Name), "", models.Span{}).Telling(models.NoticeMoved))
		b.Name = *a.Name
	}
	if a.Freeze && b.Timing == models.Flexible && !b.Frozen {
		if b.Discounted() {
			return models.Conflict("this booking has a discount for letting Berth move it, so it cannot be frozen; move it to a fixed time, at the full price")
		}
		events = append(events, Event(tx, actor, b, "Frozen at this time", "", b.Span))
		b.Frozen = true
	}
	if events == nil {
		return nil
	}
	for _, e := range events {
		if err := tx.Log(ctx, e); err != nil {
			return err
		}
	}
	return Save(ctx, tx, b)
}

// changeTime gives the booking the time that is wanted, and gives the line for its history.
func changeTime(ctx context.Context, r *quote.Change, tx *calendar.Tx, actor models.Actor) (models.Event, error) {
	b, former := r.Booking, *r.Booking
	offer, edit, err := makeRoom(ctx, r, tx)
	if err != nil {
		return models.Event{}, err
	}
	what := describeChange(b.Span, offer.Span)
	b.CancelFee = max(b.CancelFee, quote.CancelFee(r.Snapshot, b, actor, tx.Now))
	b.ForNow = b.ForNow && offer.Start == b.Start
	r.GateFor(r.Wanted).Await(b, &offer)
	if b.State == models.Pending {
		what += "; it waits for approval from " + quote.Awaited(b.Approvals)
	}
	moved := Event(tx, actor, b, what, "", offer.Span).Telling(models.NoticeMoved)
	if b.State != former.State {
		moved.State = b.State
	}
	if b.Queue != nil {
		b.Queue.Length = offer.Length()
	} else if offer.Start != b.Start || b.Timing == models.Flexible && offer.End > b.Window.End {
		b.Timing, b.Window = models.Fixed, models.Span{}
	}
	if err := Retime(ctx, tx, b, offer, edit); err != nil {
		return moved, err
	}
	quote.FillInSeating(tx.Snapshot().Inventory, b)
	return moved, CloseWaitFor(ctx, tx, b, &former)
}

// Retime gives a booking the time, the holds and the price of an offer.
func Retime(ctx context.Context, tx *calendar.Tx, b *models.Booking, offer models.Offer, edit models.Edit) error {
	b.Eager = b.Eager && offer.Start == b.Start
	b.Span, b.Items, b.Cores, b.GPUs = offer.Span, offer.Items, offer.Cores, offer.GPUs
	if len(offer.Parts) > len(b.Parts) {
		b.Parts = offer.Parts
	}
	if err := hold(ctx, tx, b, edit); err != nil {
		return err
	}
	if err := Schedule(ctx, tx, b); err != nil {
		return err
	}
	if err := PayFor(ctx, tx, b, offer.Cost); err != nil {
		return err
	}
	return tx.RoomFreed(ctx, tx.Now)
}

func describeChange(from, to models.Span) string {
	switch {
	case to.Start != from.Start:
		return "Moved"
	case to.End > from.End:
		return "Extended by " + (to.Length() - from.Length()).String()
	default:
		return "Shortened by " + (from.Length() - to.Length()).String()
	}
}

// makeRoom is plan for the time that is wanted, having cut short any work that must give way to it.
func makeRoom(ctx context.Context, r *quote.Change, tx *calendar.Tx) (models.Offer, models.Edit, error) {
	offer, edit, q, err := r.PlanWithQuoter(r.Wanted)
	if err != nil || offer.Victims == nil {
		return offer, edit, err
	}
	if err := cutAllShort(ctx, tx, offer.Victims); err != nil {
		return offer, edit, err
	}
	// The offer stands as it was previewed. Planning again could price the gap that the victims leave.
	edit, err = q.Seat(tx.Snapshot().Apply(models.Edit{Drop: r.Booking.Holds}), offer)
	edit.Drop = slices.Concat(r.Booking.Holds, edit.Drop)
	return offer, edit, err
}
