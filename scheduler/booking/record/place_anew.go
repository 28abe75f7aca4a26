package record

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// PlaceAnew decides on the moves that quote.Rearrangement.PlaceAnew describes, and makes them. It gives
// all that moved, which leaves out the booking if there is no room. It does not check who is asking.
func PlaceAnew(ctx context.Context, tx *calendar.Tx, id models.ID, because string) (moved []models.Relocation, _ error) {
	decided := quote.NewRearrangement(tx.View(), nil)
	if err := decided.PlaceAnew(ctx, id); err != nil && !errors.Is(err, quote.ErrNoRoom) {
		return nil, err
	}
	for _, step := range decided.Steps {
		relocation, err := TakeStep(ctx, tx, step, because)
		if errors.Is(err, quote.ErrNoRoom) {
			break
		}
		if err != nil {
			return nil, err
		}
		moved = append(moved, relocation)
	}
	return moved, nil
}

// TakeStep checks one move of a rearrangement and makes it, or gives quote.ErrNoRoom having written nothing.
func TakeStep(ctx context.Context, tx *calendar.Tx, step quote.Step, because string) (models.Relocation, error) {
	b, offer, edit, err := step.Place(ctx, tx.View())
	if err != nil {
		return models.Relocation{}, err
	}
	if step.MakesWay() {
		because = "what it depends on has to move because " + because
	}
	return relocateTo(ctx, tx, b, offer, edit, because)
}

func relocateTo(ctx context.Context, tx *calendar.Tx, b *models.Booking, offer models.Offer, edit models.Edit, because string) (models.Relocation, error) {
	moved := models.Relocation{FormerSpan: b.Span, FormerCost: b.Cost}
	for _, h := range edit.Put {
		if b.State == models.Pending && h.BookingID == 0 && h.PoolID == 0 {
			b.DecideBy = min(b.DecideBy, h.Start)
		}
	}
	b.DecideBy = min(b.DecideBy, offer.Start)
	if err := Retime(ctx, tx, b, offer, edit); err != nil {
		return moved, err
	}
	if err := Save(ctx, tx, b); err != nil {
		return moved, err
	}
	quote.FillInSeating(tx.Snapshot().Inventory, b)
	moved.Booking = *b
	return moved, tx.Log(ctx, Event(tx, models.System(), b, describeRelocation(&moved, because), "", b.Span).Telling(models.NoticeMoved))
}

func describeRelocation(moved *models.Relocation, because string) string {
	var places []string
	for _, seating := range moved.Seating {
		places = append(places, seating.Part.String())
	}
	what, price := "Moved to other hosts ("+strings.Join(places, " and ")+")", "the same price"
	if moved.Span != moved.FormerSpan {
		what = "Moved within its window"
	}
	if moved.Cost < moved.FormerCost {
		price = "the lower price of " + moved.Cost.Text() + " credits"
	}
	return fmt.Sprintf("%s because %s, at %s", what, because, price)
}
