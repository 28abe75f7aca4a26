package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/recurrence"
)

const (
	// maxClashesTold bounds the occurrences whose shortages a refusal lists.
	maxClashesTold = 5
	// maxTrials bounds how often a whole series is tried at another time.
	maxTrials = 8
)

// seriesOrder is a valid request for a series. Its order is for any one occurrence.
type seriesOrder struct {
	order
	asked   models.Request
	starts  []recurrence.Start
	lengths recurrence.Lengths
}

func newSeriesOrder(actor models.Actor, req models.Request, now models.Time) (*seriesOrder, error) {
	o, err := newOrder(actor, req, now)
	if err != nil {
		return nil, err
	}
	repeat := *req.Repeat
	repeat.TimeZone = cmp.Or(repeat.TimeZone, actor.TimeZone, "UTC")
	if _, err := time.LoadLocation(repeat.TimeZone); err != nil || repeat.TimeZone == "Local" {
		return nil, models.InvalidField("repeat.time_zone", "use the name of a zone, such as Europe/Berlin")
	}
	starts, err := recurrence.Expand(repeat.Rule, req.Start, models.Zone(repeat.TimeZone))
	if err != nil {
		return nil, models.InvalidField("repeat.rrule", "%s", err)
	}
	req.Repeat, o.Repeat, o.MaxCost = &repeat, nil, nil
	lengths := recurrence.LengthsOf(models.SpanOf(req.Start, req.Duration), starts, models.Zone(repeat.TimeZone))
	return &seriesOrder{o, req, starts, lengths}, nil
}

// placeAll gives each occurrence its place or its clash. What is wrong with the first is wrong with the request.
func (w *seriesOrder) placeAll(ctx context.Context, b *batch, place func(*quoter) (models.Occurrence, error)) (occurrences []models.Occurrence, err error) {
	if latest := b.now.Add(b.snapshot.Inventory.Ahead); w.starts[len(w.starts)-1].At > latest {
		return nil, models.InvalidField("repeat.rrule", "it goes on past %s, which is as far ahead as can be booked; end it sooner",
			latest.In(models.Zone(w.asked.Repeat.TimeZone)).Format(time.DateOnly))
	}
	o := w.order
	for i, start := range w.starts {
		var placed models.Occurrence
		o.Start, o.Duration = start.At, w.lengths.From(start)
		q, err := b.quoter(ctx, o, start.At)
		if err == nil {
			// A renewal may have frozen another version of an image, and the series keeps to one.
			o.Parts = withImagesOf(o.Parts, q.Parts)
			placed, err = place(q)
		}
		invalid, ruledOut := errors.AsType[models.Invalid](err)
		switch {
		case ruledOut && i > 0:
			placed.Clash = []models.Shortage{models.Ruled(invalid[0].Message)}
		case errors.Is(err, errNoRoom):
			placed.Clash = q.clash()
		case err != nil:
			return nil, err
		}
		if placed.Note = start.Note; placed.Clash != nil {
			placed.Span = models.SpanOf(start.At, o.Duration)
		}
		occurrences = append(occurrences, placed)
	}
	return occurrences, nil
}

func withImagesOf(parts, settled []models.Part) []models.Part {
	parts = slices.Clone(parts)
	for i := range min(len(parts), len(settled)) {
		parts[i].Image = settled[i].Image
	}
	return parts
}

// clash is the shortages of a refusal, of which there is always one.
func (q *quoter) clash() []models.Shortage {
	if shortages, _, _ := q.shortages(); shortages != nil {
		return shortages
	}
	return []models.Shortage{models.Ruled("the room that is free is in pieces that are too small")}
}

// trySeries gives the offer for all the occurrences that fit.
func (s *Service) trySeries(ctx context.Context, w *seriesOrder) (offer models.Offer, err error) {
	b, err := s.trial(ctx)
	if err != nil {
		return offer, err
	}
	var cost models.Credits
	var victims []models.Victim
	occurrences, err := w.placeAll(ctx, b, func(q *quoter) (models.Occurrence, error) {
		found, _, err := b.try(q, 0)
		if err != nil {
			return models.Occurrence{}, err
		}
		if cost, victims = cost+found.Cost, append(victims, found.Victims...); offer.Start == 0 {
			offer = found
		}
		return models.Occurrence{Span: found.Span, Cost: found.Cost}, nil
	})
	offer.Occurrences, offer.Cost, offer.Victims, offer.Items, offer.AtOnce = occurrences, cost, victims, nil, false
	offer.Request, offer.Request.Parts, offer.Request.MaxCost = w.asked, w.Parts, &cost
	return offer, err
}

// keepAlike gives each part that names no class the one with the fewest clashes, the least scarce first.
func (s *Service) keepAlike(ctx context.Context, w *seriesOrder) error {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	for i, part := range w.asked.Parts {
		if part.Class != "" {
			continue
		}
		var best *models.Offer
		for _, class := range candidateClasses(snapshot.Inventory, part) {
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

func candidateClasses(inv *models.Inventory, part models.Part) []models.Class {
	classes := slices.DeleteFunc(slices.Clone(inv.Classes), func(c models.Class) bool {
		return part.Site != "" && inv.Site(c.SiteID).Name != part.Site || c.Hosts.Len() < part.WholeHosts()
	})
	slices.SortStableFunc(classes, func(a, b models.Class) int {
		return cmp.Or(cmp.Compare(a.GPUs, b.GPUs), cmp.Compare(a.Memory, b.Memory))
	})
	return classes
}

// quoteSeries is Quote for a series. It settles the order's classes.
func (s *Service) quoteSeries(ctx context.Context, w *seriesOrder) (*models.Offer, error) {
	offer, err := s.trySeries(ctx, w)
	if err == nil && w.asked.Repeat.Alike {
		if err = s.keepAlike(ctx, w); err == nil {
			offer, err = s.trySeries(ctx, w)
		}
	}
	if err != nil {
		return nil, err
	}
	if refusal := judgeSeries(&offer, w.asked.Repeat.SkipClashes, w.asked.MaxCost); refusal != nil {
		for i := range refusal.Alternatives {
			skipping := *w.asked.Repeat
			skipping.SkipClashes, refusal.Alternatives[i].Request.Repeat = true, &skipping
		}
		if later := s.laterSeries(ctx, w, offer); later != nil {
			refusal.Alternatives = append([]models.Offer{*later}, refusal.Alternatives...)
		}
		return nil, refusal
	}
	return &offer, nil
}

// judgeSeries refuses clashes that are not to be skipped, and offers the rest. It also refuses a price above the one agreed.
func judgeSeries(offer *models.Offer, skip bool, agreed *models.Credits) *models.Refusal {
	refusal, clashes := &models.Refusal{Occurrences: offer.Occurrences}, models.Clashes(offer.Occurrences)
	if clashes == 0 || skip && clashes < len(offer.Occurrences) {
		if agreed == nil || offer.Cost <= *agreed {
			return nil
		}
		refusal.Shortages, refusal.Alternatives = []models.Shortage{overAgreedPrice(offer.Cost, *agreed)}, []models.Offer{*offer}
		return refusal
	}
	for _, o := range offer.Occurrences {
		if o.Clash != nil && len(refusal.Shortages) < maxClashesTold {
			shortage := o.Clash[0]
			shortage.Span = cmp.Or(shortage.Span, o.Span)
			refusal.Shortages = append(refusal.Shortages, shortage)
		}
	}
	if clashes < len(offer.Occurrences) {
		rest := *offer
		rest.Differs = fmt.Sprintf("%d of the %d times", len(offer.Occurrences)-clashes, len(offer.Occurrences))
		refusal.Alternatives = []models.Offer{rest}
	}
	return refusal
}

// laterSeries moves the whole series on by as much as its first clash needs, until none is left or it has tried enough.
func (s *Service) laterSeries(ctx context.Context, w *seriesOrder, offer models.Offer) *models.Offer {
	req := offer.Request
	for range maxTrials {
		first := slices.IndexFunc(offer.Occurrences, func(o models.Occurrence) bool { return o.Clash != nil })
		if first < 0 {
			break
		}
		one := req
		one.Start, one.Repeat, one.MaxCost = offer.Occurrences[first].Start, nil, nil
		q, err := s.quoterFor(ctx, w.asker, one)
		if err != nil {
			return nil
		}
		room := q.later(one)
		if room == nil || room.Start == one.Start {
			return nil
		}
		req.Start += room.Start - one.Start
		moved, err := newSeriesOrder(w.asker, req, s.calendar.Now())
		if err != nil || len(moved.starts) != len(w.starts) {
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
	first, err := retried(func() (models.ID, error) { return firstWithKey(ctx, s.store, keyed) },
		func() (models.ID, error) { return s.storeSeries(ctx, actor, req, *keyed) })
	b, err := s.getAfter(ctx, actor, first, err)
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
	w, err := newSeriesOrder(actor, req, s.calendar.Now())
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
			w.starts = slices.Delete(w.starts, i, i+1)
		}
	}
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) (err error) {
		if first, err = firstWithKey(ctx, tx.Store, &keyed); err != nil || first != 0 {
			return err
		}
		if err := allowStoring(ctx, tx, actor, rowsSize); err != nil {
			return err
		}
		series := &models.Series{Rule: w.asked.Repeat.Rule, TimeZone: w.asked.Repeat.TimeZone}
		if err := tx.AddSeries(ctx, series); err != nil {
			return err
		}
		var cost models.Credits
		b := batchIn(tx)
		occurrences, err := w.placeAll(ctx, b, func(q *quoter) (models.Occurrence, error) {
			booking := keyed
			booking.SeriesID, keyed = series.ID, models.Booking{}
			if err := b.book(ctx, q, 0, &booking); err != nil {
				return models.Occurrence{}, err
			}
			first, cost = cmp.Or(first, booking.ID), cost+booking.Cost
			return models.Occurrence{}, closeWaitFor(ctx, tx, &booking, nil)
		})
		if err == nil && (models.Clashes(occurrences) > 0 || req.MaxCost != nil && cost > *req.MaxCost) {
			err = errNoRoom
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
