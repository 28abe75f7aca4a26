package record

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Changes checks and stores the amendments of a plan, and gives them as they were stored.
func Changes(ctx context.Context, tx *calendar.Tx, view *calendar.View, p *quote.Plan) ([]*quote.Decision, error) {
	decisions, err := Check(ctx, tx, view, p)
	if err != nil {
		return nil, err
	}
	met := metWaits{}
	for _, d := range decisions {
		b, err := change(ctx, tx, d)
		if err != nil {
			return nil, err
		}
		if b.Span != d.Former.Span {
			if err := met.close(ctx, tx, b, d.Former); err != nil {
				return nil, err
			}
		}
	}
	return decisions, nil
}

// change stores a decision that amends a booking, and gives the booking.
func change(ctx context.Context, tx *calendar.Tx, d *quote.Decision) (*models.Booking, error) {
	former, b, by := d.Former, d.Booking(), d.Asker()
	var events []models.Event
	if d.Span != former.Span {
		if err := Retime(ctx, tx, b, d.Offer, d.Edit); err != nil {
			return nil, err
		}
		quote.FillInSeating(tx.Snapshot().Inventory, b)
		moved := Event(tx, by, b, WithReason(describeChange(former.Span, d.Span)+describeWait(b), d.Reason()), "", d.Span).Telling(models.NoticeMoved)
		if b.State != former.State {
			moved.State = b.State
		}
		events = append(events, moved)
	}
	if b.Name != former.Name {
		events = append(events, Event(tx, by, b, fmt.Sprintf("Renamed from “%s”", former.Name), "", models.Span{}).Telling(models.NoticeMoved))
	}
	if b.Frozen != former.Frozen {
		events = append(events, Event(tx, by, b, "Frozen at this time", "", b.Span))
	}
	if events == nil {
		return b, nil
	}
	for _, e := range events {
		if err := tx.Log(ctx, e); err != nil {
			return nil, err
		}
	}
	return b, Save(ctx, tx, b)
}

// Retime gives a booking the time, the holds and the price of an offer.
func Retime(ctx context.Context, tx *calendar.Tx, b *models.Booking, offer models.Offer, edit models.Edit) error {
	// Whatever has been placed anew has passed its clusters' rules, and has room.
	if b.Delivery != nil && offer.Parts != nil {
		b.Delivery.Risks = nil
	}
	former := b.Span
	quote.Retime(b, offer)
	if err := hold(ctx, tx, b, edit); err != nil {
		return err
	}
	if err := takeSeatsAlong(ctx, tx, b, former); err != nil {
		return err
	}
	if err := Schedule(ctx, tx, b); err != nil {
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

// WithReason adds to a line of the history what whoever acted has said, if anything.
func WithReason(what, reason string) string {
	return strings.TrimSuffix(what+": "+strings.TrimRight(strings.TrimSpace(reason), "."), ": ")
}
