package quote

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// SeatChange is what becomes of a seat whose block has another time or other hosts.
type SeatChange struct {
	Seat *models.Booking
	// Decision is nil if the block no longer has a place for it.
	*Decision
}

// Follow takes a block's open seats along from its former time. Each keeps its hosts if it can, and one that lasted
// until the block's end still does. Those that stay as they are, are left out.
func Follow(ctx context.Context, view View, block *models.Booking, former models.Span, seats []models.Booking) (changes []SeatChange, _ error) {
	in := &enclosure{Booking: block, room: view.Snapshot().Inside(block, nil)}
	var displaced []*models.Booking
	// Those that have begun cannot be given other hosts, so they come first.
	for _, underway := range []bool{true, false} {
		for i := range seats {
			seat := &seats[i]
			if seat.State.Underway() != underway {
				continue
			}
			span := spanAlong(seat.Span, former, block.Span)
			edit := endingAt(seat.Current(), span.End)
			fits := in.room.HasRoomFor
			if underway {
				fits = in.room.HasHostsOf
			}
			switch stays := span.Start == seat.Start && !slices.ContainsFunc(edit.Put, func(h models.Hold) bool { return !fits(h) }); {
			case span.Length() <= 0, !stays && underway:
				changes = append(changes, SeatChange{Seat: seat})
			case !stays:
				displaced = append(displaced, seat)
			default:
				in.keep(edit.Put)
				if span != seat.Span {
					changes = append(changes, SeatChange{seat, &Decision{Offer: models.Offer{Span: span, Cores: seat.Cores, GPUs: seat.GPUs}, Edit: edit}})
				}
			}
		}
	}
	for _, seat := range displaced {
		d, err := in.placeAgain(ctx, view, seat, spanAlong(seat.Span, former, block.Span))
		if err != nil {
			return nil, err
		}
		changes = append(changes, SeatChange{seat, d})
	}
	return changes, nil
}

func spanAlong(seat, from, to models.Span) models.Span {
	shift := to.Start - from.Start
	if seat.End == from.End {
		return models.Span{Start: seat.Start + shift, End: to.End}
	}
	return models.Span{Start: seat.Start + shift, End: min(seat.End+shift, to.End)}
}

func endingAt(holds []models.Hold, end models.Time) models.Edit {
	edit := models.Edit{Drop: holds, Put: slices.Clone(holds)}
	for i := range edit.Put {
		edit.Put[i].End = end
	}
	return edit
}

// keep puts holds in the room where no later seat can move them, so that each change stands by itself.
func (in *enclosure) keep(holds []models.Hold) {
	holds = slices.Clone(holds)
	for i := range holds {
		in.kept++
		holds[i].ID, holds[i].Pinned = firstTrialID+in.kept, true
	}
	in.room = in.room.Apply(models.Edit{Put: holds})
}

// placeAgain gives nil if there is no room.
func (in *enclosure) placeAgain(ctx context.Context, view View, seat *models.Booking, span models.Span) (*Decision, error) {
	o, err := orderOutside(ctx, view, seat)
	if err != nil {
		return nil, err
	}
	o.takeTermsOf(in)
	o.Start, o.Duration, o.movedByBerth = span.Start, span.Length(), true
	q, err := newQuoter(in.room, view.Now(), o)
	if err != nil {
		return nil, nil //nolint:nilerr // The block's new hosts do not suit it.
	}
	offer, edit, err := q.place(q.starts())
	if err != nil {
		return nil, nil //nolint:nilerr // They have no room for it.
	}
	in.keep(edit.Put)
	edit.Drop = seat.Holds
	return &Decision{Offer: offer, Edit: edit}, nil
}
