package booking

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// Series gives the one that a booking belongs to, with those of its bookings that the actor may see. It is nil if there is none.
func (s *Service) Series(ctx context.Context, actor models.Actor, b *models.Booking) (*models.Series, error) {
	if !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	if b.SeriesID == 0 {
		return nil, nil
	}
	series, err := s.store.Series(ctx, b.SeriesID)
	if err == nil {
		series.Bookings = slices.DeleteFunc(series.Bookings, func(other models.Booking) bool { return !other.VisibleTo(actor) })
	}
	return series, err
}

// Reached gives a booking's series with only what a reach takes in: the booking itself unless it is over, and the others that have yet to begin.
func Reached(ctx context.Context, st *store.Store, actor models.Actor, id models.ID, reach models.Reach) (*models.Booking, *models.Series, error) {
	return reachedBy(ctx, st, actor, id, reach, (*models.Booking).ChangeableBy)
}

func reachedBy(ctx context.Context, st *store.Store, actor models.Actor, id models.ID, reach models.Reach,
	may func(*models.Booking, models.Actor) bool,
) (*models.Booking, *models.Series, error) {
	b, err := Visible(ctx, st, actor, id)
	if err != nil {
		return nil, nil, err
	}
	if !may(b, actor) {
		return nil, nil, errNotOwn
	}
	if b.SeriesID == 0 {
		return nil, nil, models.InvalidField("scope", "this booking is not in a series; leave this out")
	}
	series, err := st.Series(ctx, b.SeriesID)
	if err != nil {
		return nil, nil, err
	}
	series.Bookings = slices.DeleteFunc(series.Bookings, func(other models.Booking) bool {
		return other.State.Final() || other.State == models.Ending ||
			other.ID != b.ID && (other.State.Underway() || !may(&other, actor) || reach == models.AndFollowing && other.Start < b.Start)
	})
	return b, series, nil
}
