package booking

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Amend renames, moves, extends, shortens or freezes a booking: all that is
// asked, or nothing.
func (s *Service) Amend(ctx context.Context, actor models.Actor, id models.ID, a models.Amendment) (_ *models.Booking, err error) {
	defer s.countRefusal("change", &err)
	if a.Reach.Several() {
		return s.amendSeries(ctx, actor, id, a)
	}
	var r *retimer
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) (err error) {
		if r, err = newRetimer(ctx, tx.Store, tx.Snapshot(), tx.Now, actor, id, a); err != nil {
			return err
		}
		return r.amend(ctx, tx, actor, a)
	})
	if errors.Is(err, errNoRoom) {
		return nil, r.refusal()
	}
	return s.getAfter(ctx, actor, id, err)
}

// Preview gives the time and the price that Amend would, or the same refusal.
func (s *Service) Preview(ctx context.Context, actor models.Actor, id models.ID, a models.Amendment) (*models.Offer, error) {
	if a.Reach.Several() {
		c, err := newSeriesChange(ctx, s.store, s.calendar.Now(), actor, id, a)
		if err != nil {
			return nil, err
		}
		return s.previewSeries(ctx, c)
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	r, err := newRetimer(ctx, s.store, snapshot, s.calendar.Now(), actor, id, a)
	if err != nil {
		return nil, err
	}
	offer, _, err := r.plan(r.wanted)
	if errors.Is(err, errNoRoom) {
		err = r.refusal()
	}
	if err != nil {
		return nil, err
	}
	return &offer, nil
}

func (r *retimer) amend(ctx context.Context, tx *calendar.Tx, actor models.Actor, a models.Amendment) error {
	b := r.booking
	var events []models.Event
	if r.wanted != b.Span {
		moved, err := r.changeTime(ctx, tx, actor)
		if err != nil {
			return err
		}
		events = append(events, moved)
	}
	if a.Name != nil && *a.Name != b.Name {
		events = append(events, event(tx, actor, b, fmt.Sprintf("Renamed from “%s”", b.Name), "", models.Span{}).Telling(models.NoticeMoved))
		b.Name = *a.Name
	}
	if a.Freeze && b.Timing == models.Flexible && !b.Frozen {
		if b.Discounted() {
			return models.Conflict("this booking has a discount for letting Berth move it, so it cannot be frozen; move it to a fixed time, at the full price")
		}
		events = append(events, event(tx, actor, b, "Frozen at this time", "", b.Span))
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
	return save(ctx, tx, b)
}

// changeTime gives the booking the time that is wanted, and gives the line for its history.
func (r *retimer) changeTime(ctx context.Context, tx *calendar.Tx, actor models.Actor) (models.Event, error) {
	b, former := r.booking, *r.booking
	offer, edit, err := r.makeRoom(ctx, tx)
	if err != nil {
		return models.Event{}, err
	}
	what := describeChange(b.Span, offer.Span)
	b.CancelFee = max(b.CancelFee, cancelFee(r.snapshot, b, actor, tx.Now))
	b.ForNow = b.ForNow && offer.Start == b.Start
	r.gate(r.wanted).await(b, &offer)
	if b.State == models.Pending {
		what += "; it waits for approval from " + awaited(b.Approvals)
	}
	moved := event(tx, actor, b, what, "", offer.Span).Telling(models.NoticeMoved)
	if b.State != former.State {
		moved.State = b.State
	}
	if b.Queue != nil {
		b.Queue.Length = offer.Length()
	} else if offer.Start != b.Start || b.Timing == models.Flexible && offer.End > b.Window.End {
		b.Timing, b.Window = models.Fixed, models.Span{}
	}
	if err := retime(ctx, tx, b, offer, edit); err != nil {
		return moved, err
	}
	seat(tx.Snapshot().Inventory, b)
	return moved, closeWaitFor(ctx, tx, b, &former)
}

// retime gives a booking the time, the holds and the price of an offer.
func retime(ctx context.Context, tx *calendar.Tx, b *models.Booking, offer models.Offer, edit models.Edit) error {
	b.Eager = b.Eager && offer.Start == b.Start
	b.Span, b.Items, b.Cores, b.GPUs = offer.Span, offer.Items, offer.Cores, offer.GPUs
	if len(offer.Parts) > len(b.Parts) {
		b.Parts = offer.Parts
	}
	if err := hold(ctx, tx, b, edit); err != nil {
		return err
	}
	if err := schedule(ctx, tx, b); err != nil {
		return err
	}
	if err := payFor(ctx, tx, b, offer.Cost); err != nil {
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

// wantedSpan checks an amendment, and gives the time that it asks for.
func wantedSpan(b *models.Booking, a models.Amendment, now models.Time) (models.Span, error) {
	var invalid models.Invalid
	start, length := b.Start, b.Length()
	if a.Name != nil {
		if checkName(&invalid, "name", *a.Name); strings.TrimSpace(*a.Name) == "" {
			invalid.Add("name", "give the booking a name")
		}
	}
	if a.Duration != nil {
		length = *a.Duration
		checkDuration(&invalid, length)
	}
	if a.Start != nil && *a.Start != start {
		start = *a.Start
		checkStart(&invalid, "start", start, now)
	}
	wanted := models.SpanOf(start, length)
	switch {
	case invalid != nil || wanted == b.Span:
		return wanted, invalid.Err()
	case b.Queue != nil && !b.State.Final() && (b.State != models.Active || b.CutShort()):
		return wanted, models.Conflict("the queue decides this booking's time; cancel it, and book or queue what you need")
	case b.State.Final() || b.State == models.Ending || b.End <= now:
		return wanted, models.Conflict("this booking is over, so its time cannot change; book it again instead")
	case b.State.Underway() && start != b.Start:
		return wanted, models.Conflict("this booking has begun, so it cannot be moved; extend it, shorten it or release it")
	case start == b.Start && wanted.End <= now:
		return wanted, models.InvalidField("duration", "it would end in the past; use more than %s, or release the booking to end it now", models.Seconds(now-start))
	}
	return wanted, nil
}
