package quote

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Rearrangement is a view as some of Berth's own moves would leave it. It shows the bookings that have moved at their new times.
type Rearrangement struct {
	*Trial
	// Steps are the moves, in the order in which they must be made.
	Steps []Step
	// Moved has what each step would give.
	Moved  []models.Relocation
	offers map[models.ID]models.Offer
	read   map[models.ID]*models.Booking
}

// Step is one booking's move to other hosts or another time.
type Step struct {
	// For is the booking that cannot stay where it is. It is another than the one that moves, if that only makes way for it.
	For   models.ID
	delay *delay
}

// NewRearrangement begins one, with any stored bookings that have been read already.
func NewRearrangement(view View, read map[models.ID]*models.Booking) *Rearrangement {
	r := &Rearrangement{Trial: NewTrial(view), offers: map[models.ID]models.Offer{}, read: read}
	r.lastID = firstTrialID / 2 // Trials are made on it, whose IDs must be others.
	return r
}

// Suppose makes an edit. Its new holds are the given booking's, unless they name one.
func (r *Rearrangement) Suppose(booking models.ID, edit models.Edit) { r.suppose(booking, edit) }

// BookingWithHolds gives one as the moves would leave it.
func (r *Rearrangement) BookingWithHolds(ctx context.Context, id models.ID) (b *models.Booking, err error) {
	b = r.read[id]
	if b == nil {
		if b, err = r.View.BookingWithHolds(ctx, id); err != nil {
			return nil, err
		}
	}
	return r.asMoved(b), nil
}

// Bookings gives some as the moves would leave them. The filter sees them as they are stored.
func (r *Rearrangement) Bookings(ctx context.Context, filter models.BookingFilter) ([]models.Booking, error) {
	bookings, err := r.View.Bookings(ctx, filter)
	for i := range bookings {
		bookings[i] = *r.asMoved(&bookings[i])
	}
	return bookings, err
}

func (r *Rearrangement) asMoved(stored *models.Booking) *models.Booking {
	b := r.Current(stored)
	slices.SortFunc(b.Holds, func(x, y models.Hold) int { return cmp.Compare(x.ID, y.ID) })
	if offer, moved := r.offers[b.ID]; moved {
		Retime(b, offer)
		b.Cost = offer.Cost
		b.Counted = b.Use()
	}
	return b
}

// PlaceAnew is for a booking that has not begun and cannot keep its hosts. It gets whatever its request allows, at the same
// time or else within its window, and at no higher price. What depends on it moves later if it must, within its own window.
// If there is no such room, the error is an ErrNoRoom.
func (r *Rearrangement) PlaceAnew(ctx context.Context, id models.ID) error {
	alone := r.take(ctx, Step{For: id})
	if !errors.Is(alone, ErrNoRoom) {
		return alone
	}
	b, err := r.BookingWithHolds(ctx, id)
	if err != nil {
		return err
	}
	if !b.Followed {
		return alone
	}
	delays, err := planDelays(ctx, r, b)
	if err != nil {
		return err
	}
	// The last goes first, so that all stay in order even if one finds no room.
	for _, d := range slices.Backward(delays) {
		if err := r.take(ctx, Step{For: id, delay: &d}); err != nil {
			return err
		}
	}
	return r.take(ctx, Step{For: id})
}

func (r *Rearrangement) take(ctx context.Context, step Step) error {
	b, offer, edit, err := step.Place(ctx, r)
	if err != nil {
		return err
	}
	r.supposeMove(b, offer, edit)
	r.offers[b.ID], r.Steps = offer, append(r.Steps, step)
	after, err := r.BookingWithHolds(ctx, b.ID)
	if err != nil {
		return err
	}
	FillInSeating(r.Snapshot().Inventory, after)
	r.Moved = append(r.Moved, models.Relocation{Booking: *after, FormerSpan: b.Span, FormerCost: b.Cost})
	return nil
}

// supposeMove gives a booking the holds, the time and the price of an offer.
func (t *Trial) supposeMove(b *models.Booking, offer models.Offer, edit models.Edit) {
	use := *b.Counted
	use.Span, use.Cost, use.Cores, use.GPUs = offer.Span, offer.Cost, offer.Cores, offer.GPUs
	edit.Uncount, edit.Count = b.Counted, &use
	t.committed[b.ContractID] += offer.Cost - b.Cost
	t.suppose(b.ID, edit)
}

// MakesWay reports whether the step moves a booking that depends on the one that it is for.
func (s Step) MakesWay() bool { return s.delay != nil }

// Place reads the booking that moves, and plans its move on a view that has the steps before this one. On a view that has
// nothing else new, it gives what was decided. On any other it gives a move that is right there, or ErrNoRoom.
func (s Step) Place(ctx context.Context, view View) (b *models.Booking, offer models.Offer, edit models.Edit, err error) {
	if s.delay == nil {
		if b, err = view.BookingWithHolds(ctx, s.For); err == nil {
			offer, edit, err = anew(ctx, view, b)
		}
		return b, offer, edit, err
	}
	if b, err = view.BookingWithHolds(ctx, s.delay.id); err != nil {
		return nil, offer, edit, err
	}
	o, err := reorder(ctx, view, b)
	if err != nil {
		return nil, offer, edit, err
	}
	o.notBefore = o.notBefore.OrLater(s.delay.after)
	offer, edit, err = placeInWindow(view.Snapshot(), view.Now(), b, o, starts{s.delay.start, s.delay.start})
	return b, offer, edit, err
}

// Retime gives a booking the time and the size of an offer. Its holds and its cost are the caller's to change.
func Retime(b *models.Booking, offer models.Offer) {
	b.Eager = b.Eager && offer.Start == b.Start
	if b.CheckIn != nil && offer.Start != b.Start {
		b.CheckIn.At = 0
	}
	b.Span, b.Items, b.Cores, b.GPUs = offer.Span, offer.Items, offer.Cores, offer.GPUs
	if len(offer.Parts) > len(b.Parts) {
		b.Parts = offer.Parts
	}
}
