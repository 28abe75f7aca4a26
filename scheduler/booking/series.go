package booking

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// trySeries gives the offer for all the occurrences that fit.
func (s *Service) trySeries(ctx context.Context, w *quote.SeriesOrder) (offer models.Offer, err error) {
	b, err := s.Trial(ctx)
	if err != nil {
		return offer, err
	}
	var cost models.Credits
	var victims []models.Victim
	occurrences, err := w.PlaceAll(ctx, b, func(q *quote.Quoter) (models.Occurrence, error) {
		found, _, err := b.Try(q, 0)
		if err != nil {
			return models.Occurrence{}, err
		}
		if cost, victims = cost+found.Cost, append(victims, found.Victims...); offer.Start == 0 {
			offer = found
		}
		return models.Occurrence{Span: found.Span, Cost: found.Cost}, nil
	})
	offer.Occurrences, offer.Cost, offer.Victims, offer.Items, offer.AtOnce = occurrences, cost, victims, nil, false
	offer.Request, offer.Request.Parts, offer.Request.MaxCost = w.Asked, w.Parts, &cost
	return offer, err
}

// keepAlike gives each part that names no class the one with the fewest clashes, the least scarce first.
func (s *Service) keepAlike(ctx context.Context, w *quote.SeriesOrder) error {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	for i, part := range w.Asked.Parts {
		if part.Class != "" {
			continue
		}
		var best *models.Offer
		for _, class := range quote.CandidateClasses(snapshot.Inventory, part) {
			w.Parts = slices.Clone(w.Parts)
			w.Parts[i].Site, w.Parts[i].Class = snapshot.Inventory.Site(class.SiteID).Name, class.Name
			offer, err := s.trySeries(ctx, w)
			if err != nil && !errors.As(err, new(models.Invalid)) {
				return err
			}
			if err == nil && (best == nil || models.Clashes(offer.Occurrences) < models.Clashes(best.Occurrences)) {
				if best = &offer; models.Clashes(offer.Occurrences) == 0 {
					break
				}
			}
		}
		if best == nil {
			return models.InvalidField("repeat.alike", "no one class of host can give %s; ask for less, or let classes mix", part)
		}
		w.Parts = best.Request.Parts
	}
	return nil
}

// quoteSeries is Quote for a series. It settles the order's classes.
func (s *Service) quoteSeries(ctx context.Context, w *quote.SeriesOrder) (*models.Offer, error) {
	offer, err := s.trySeries(ctx, w)
	if err == nil && w.Asked.Repeat.Alike {
		if err = s.keepAlike(ctx, w); err == nil {
			offer, err = s.trySeries(ctx, w)
		}
	}
	if err != nil {
		return nil, err
	}
	if refusal := quote.JudgeSeries(&offer, w.Asked.Repeat.SkipClashes, w.Asked.MaxCost); refusal != nil {
		for i := range refusal.Alternatives {
			skipping := *w.Asked.Repeat
			skipping.SkipClashes, refusal.Alternatives[i].Request.Repeat = true, &skipping
		}
		if later := s.laterSeries(ctx, w, offer); later != nil {
			refusal.Alternatives = append([]models.Offer{*later}, refusal.Alternatives...)
		}
		return nil, refusal
	}
	return &offer, nil
}

// laterSeries moves the whole series on by as much as its first clash needs, until none is left or it has tried enough.
func (s *Service) laterSeries(ctx context.Context, w *quote.SeriesOrder, offer models.Offer) *models.Offer {
	req := offer.Request
	for range quote.MaxTrials {
		first := slices.IndexFunc(offer.Occurrences, func(o models.Occurrence) bool { return o.Clash != nil })
		if first < 0 {
			break
		}
		one := req
		one.Start, one.Repeat, one.MaxCost = offer.Occurrences[first].Start, nil, nil
		q, err := s.QuoterFor(ctx, w.Asker, one)
		if err != nil {
			return nil
		}
		room := q.Later(one)
		if room == nil || room.Start == one.Start {
			return nil
		}
		req.Start += room.Start - one.Start
		moved, err := quote.NewSeriesOrder(w.Asker, req, s.calendar.Now())
		if err != nil || len(moved.Starts) != len(w.Starts) {
			return nil
		}
		if offer, err = s.trySeries(ctx, moved); err == nil && models.Clashes(offer.Occurrences) == 0 {
			return &offer
		}
	}
	return nil
}

// bookSeries gives the first booking, which is the one that has the idempotency key.
func (s *Service) bookSeries(ctx context.Context, actor models.Actor, req models.Request, keyed *models.Booking) (*models.Booking, error) {
	first, err := Retried(func() (models.ID, error) { return firstWithKey(ctx, s.store, keyed) },
		func() (models.ID, error) { return s.storeSeries(ctx, actor, req, *keyed) })
	b, err := s.GetAfter(ctx, actor, first, err)
	if err != nil {
		return nil, err
	}
	series, err := s.store.Series(ctx, b.SeriesID)
	if err != nil {
		return nil, err
	}
	for _, other := range series.Bookings {
		b.Occurrences = append(b.Occurrences, models.Occurrence{BookingID: other.ID, Span: other.Span, Cost: other.Cost})
	}
	return b, nil
}

func (s *Service) storeSeries(ctx context.Context, actor models.Actor, req models.Request, keyed models.Booking) (first models.ID, err error) {
	w, err := quote.NewSeriesOrder(actor, req, s.calendar.Now())
	if err != nil {
		return 0, err
	}
	offer, err := s.quoteSeries(ctx, w)
	if err != nil {
		return 0, err
	}
	// Only what fitted is booked, so that nothing need be explained under the lock.
	for i, o := range slices.Backward(offer.Occurrences) {
		if o.Clash != nil {
			w.Starts = slices.Delete(w.Starts, i, i+1)
		}
	}
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) (err error) {
		if first, err = firstWithKey(ctx, tx.Store, &keyed); err != nil || first != 0 {
			return err
		}
		if err := record.AllowStoring(ctx, tx, actor, record.RowsSize); err != nil {
			return err
		}
		series := &models.Series{Rule: w.Asked.Repeat.Rule, TimeZone: w.Asked.Repeat.TimeZone}
		if err := tx.AddSeries(ctx, series); err != nil {
			return err
		}
		var cost models.Credits
		b := record.BatchIn(tx)
		occurrences, err := w.PlaceAll(ctx, b, func(q *quote.Quoter) (models.Occurrence, error) {
			booking := keyed
			booking.SeriesID, keyed = series.ID, models.Booking{}
			if err := record.BookIn(ctx, b, q, 0, &booking); err != nil {
				return models.Occurrence{}, err
			}
			first, cost = cmp.Or(first, booking.ID), cost+booking.Cost
			return models.Occurrence{}, record.CloseWaitFor(ctx, tx, &booking, nil)
		})
		if err == nil && (models.Clashes(occurrences) > 0 || req.MaxCost != nil && cost > *req.MaxCost) {
			err = quote.ErrNoRoom
		}
		return err
	})
	return first, err
}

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
