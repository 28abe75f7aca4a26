package sharing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// offer asks the member to take the bookings over, unless they could not. Nothing counts for them until they accept.
func (t *transfer) offer(ctx context.Context, tx *calendar.Tx) (left []models.HandOverFailure, err error) {
	h, err := heirOf(ctx, tx, t.community, t.to)
	if err != nil {
		return nil, err
	}
	asked := news{}
	for i := range t.read {
		b := &t.read[i]
		if b.OwnerID == h.ID || b.OfferedToID == h.ID {
			continue
		}
		if why := cmp.Or(h.cannotRun(tx.Snapshot().Inventory, h.Actor, b), h.cannotAfford(tx, h.Actor, b)); why != "" {
			return []models.HandOverFailure{{Booking: *b, Why: why}}, nil
		}
		asked.add(h.ID, "", message{"Offered to you", "asks you to take it over. Nothing changes unless you accept"}, b)
		if err := setOffer(ctx, tx, t.actor, b, h.ID, "Asked "+h.Label()+" to take it over"); err != nil {
			return nil, err
		}
	}
	return nil, asked.post(ctx, tx, t.actor)
}

// DropHandOver declines or withdraws the offer to take a booking over, and the same offer for the rest of its series.
func (s *Service) DropHandOver(ctx context.Context, actor models.Actor, id models.ID) (*models.Booking, error) {
	return s.edit(ctx, actor, id, func(ctx context.Context, _ *calendar.View, b *models.Booking) error {
		switch {
		case !b.IsOfferedTo(actor) && !b.ChangeableBy(actor):
			return fmt.Errorf("%w: only a booking's owners, an admin or the member who was asked can call a hand-over off", models.ErrForbidden)
		case b.OfferedToID == 0:
			return models.Conflict("nobody is being asked to take this booking over")
		}
		bookings, err := offeredWith(ctx, s.store, b, models.WholeSeries)
		if err != nil {
			return err
		}
		what, told, reader := "Declined to take it over", message{"Not handed over", "declined to take it over"}, b.OwnerID
		if !b.IsOfferedTo(actor) {
			what, told, reader = "Withdrew the offer to hand it over", message{"No longer offered", "no longer asks you to take it over"}, b.OfferedToID
			bookings = slices.DeleteFunc(bookings, func(other models.Booking) bool { return !other.ChangeableBy(actor) })
		}
		return s.commit(ctx, &outcome{read: bookings}, func(tx *calendar.Tx) error {
			dropped := news{}
			for i := range bookings {
				dropped.add(reader, "", told, &bookings[i])
				if err := setOffer(ctx, tx, actor, &bookings[i], 0, what); err != nil {
					return err
				}
			}
			return dropped.post(ctx, tx, actor)
		})
	})
}

func setOffer(ctx context.Context, tx *calendar.Tx, actor models.Actor, b *models.Booking, to models.ID, what string) error {
	if err := tx.SaveOffer(ctx, b.ID, to, tx.Now); err != nil {
		return err
	}
	return tx.Log(ctx, record.Event(tx, actor, b, what, "", models.Span{}))
}

// offeredWith gives a booking that is on offer, with the open ones of its series that a reach takes in and that are offered to the same member.
func offeredWith(ctx context.Context, st *store.Store, b *models.Booking, reach models.Reach) ([]models.Booking, error) {
	if b.SeriesID == 0 || reach == models.ThisOne {
		return []models.Booking{*b}, nil
	}
	series, err := st.Series(ctx, b.SeriesID)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(series.Bookings, func(other models.Booking) bool {
		return other.OfferedToID != b.OfferedToID || reach == models.AndFollowing && other.Start < b.Start
	}), nil
}
