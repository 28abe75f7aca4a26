package sharing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// offerTo asks a member to take some bookings over, unless they could not. Nothing counts for them until they accept.
func offerTo(ctx context.Context, tx *calendar.Tx, actor models.Actor, bookings []models.Booking, h heir) (left []models.Unhanded, err error) {
	news := sharingNews{}
	for i := range bookings {
		b := &bookings[i]
		if b.OwnerID == h.ID || b.OfferedToID == h.ID {
			continue
		}
		if why := cmp.Or(h.cannotRun(tx.Snapshot().Inventory, h.Actor, b), h.cannotAfford(tx, h.Actor, b)); why != "" {
			return []models.Unhanded{{Booking: *b, Why: why}}, nil
		}
		news.add(h.ID, "", message{"Offered to you", "asks you to take it over. Nothing changes unless you accept"}, b)
		if err := setOffer(ctx, tx, actor, b, h.ID, "Asked "+h.Label()+" to take it over"); err != nil {
			return nil, err
		}
	}
	return nil, news.post(ctx, tx, actor)
}

// DropHandOver declines or withdraws the offer to take a booking over, and the same offer for the rest of its series.
func (s *Service) DropHandOver(ctx context.Context, actor models.Actor, id models.ID) (*models.Booking, error) {
	err := s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := booking.Visible(ctx, tx.Store, actor, id)
		switch {
		case err != nil:
			return err
		case !b.IsOfferedTo(actor) && !b.ChangeableBy(actor):
			return fmt.Errorf("%w: only a booking's owners, an admin or the member who was asked can call a hand-over off", models.ErrForbidden)
		case b.OfferedToID == 0:
			return models.Conflict("nobody is being asked to take this booking over")
		}
		bookings, err := offeredWith(ctx, tx, b, models.WholeSeries)
		if err != nil {
			return err
		}
		what, told, reader := "Withdrew the offer to hand it over", message{"No longer offered", "no longer asks you to take it over"}, b.OfferedToID
		if b.IsOfferedTo(actor) {
			what, told, reader = "Declined to take it over", message{"Not handed over", "declined to take it over"}, b.OwnerID
		}
		news := sharingNews{}
		for i := range bookings {
			if !b.IsOfferedTo(actor) && !bookings[i].ChangeableBy(actor) {
				continue
			}
			news.add(reader, "", told, &bookings[i])
			if err := setOffer(ctx, tx, actor, &bookings[i], 0, what); err != nil {
				return err
			}
		}
		return news.post(ctx, tx, actor)
	})
	return s.bookings.GetAfter(ctx, actor, id, err)
}

func setOffer(ctx context.Context, tx *calendar.Tx, actor models.Actor, b *models.Booking, to models.ID, what string) error {
	b.OfferedToID = to
	if err := record.Save(ctx, tx, b); err != nil {
		return err
	}
	return tx.Log(ctx, record.Event(tx, actor, b, what, "", models.Span{}))
}

// offeredWith gives a booking that is on offer, with the open ones of its series that a reach takes in and that are offered to the same member.
func offeredWith(ctx context.Context, tx *calendar.Tx, b *models.Booking, reach models.Reach) ([]models.Booking, error) {
	if b.SeriesID == 0 || reach == models.ThisOne {
		return []models.Booking{*b}, nil
	}
	series, err := tx.Series(ctx, b.SeriesID)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(series.Bookings, func(other models.Booking) bool {
		return other.OfferedToID != b.OfferedToID || reach == models.AndFollowing && other.Start < b.Start
	}), nil
}
