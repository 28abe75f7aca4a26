package booking

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
)

const (
	maxOffers = 4
	// workdayStart is the hour, on the asker's clock, from which later days are offered.
	workdayStart = 9
)

// Offers gives a few slots that would work, earliest first: from the start that
// was asked for, within the window, or from now if the request has neither.
func (s *Service) Offers(ctx context.Context, actor models.Actor, req models.Request) ([]models.Offer, error) {
	if req.Start == 0 && req.Window == (models.Span{}) && !req.Queued && !req.Urgent {
		req.Start = s.calendar.Now()
	}
	if req.Repeat != nil {
		offer, err := s.Quote(ctx, actor, req)
		if err != nil {
			return nil, err
		}
		return []models.Offer{*offer}, nil
	}
	q, err := s.quoterFor(ctx, actor, req)
	if err == nil && slices.ContainsFunc(q.Parts, reads) {
		o := q.forLater()
		if q.atOnce {
			o.Start = q.now
		}
		q, err = newQuoter(q.snapshot, q.now, o)
	}
	if err != nil {
		return nil, err
	}
	from, last := q.starts()
	if !q.flexible() {
		last = q.horizon()
	}
	var offers []models.Offer
	for next, zone := *q, models.Zone(actor.TimeZone); len(offers) < maxOffers; {
		offer, err := next.search(from, last)
		if errors.Is(err, errNoRoom) {
			break
		}
		if err != nil {
			return nil, err
		}
		if offers = append(offers, offer); q.Queued {
			break // Its time is not for the member to choose.
		}
		// A second slot soon after the first; then one a day, where there are days to choose from.
		from = nextHour(min(offer.End, offer.Start.Add(models.Day)), zone)
		if morning := nextMorning(offer.Start, zone); len(offers) > 1 && morning <= last {
			from = morning
		}
		// Whoever picks a later slot does not want to be moved back to an earlier one.
		if next.flexible() {
			next.Window.Start = from
		}
	}
	if offers == nil {
		return nil, s.refusalOf(ctx, q)
	}
	return offers, s.saySecuring(ctx, q, offers)
}

// Quote gives the offer that Book would take now, or the same refusal.
func (s *Service) Quote(ctx context.Context, actor models.Actor, req models.Request) (*models.Offer, error) {
	if req.Repeat != nil {
		w, err := newSeriesOrder(actor, req, s.calendar.Now())
		if err != nil {
			return nil, err
		}
		return s.quoteSeries(ctx, w)
	}
	q, err := s.quoterFor(ctx, actor, req)
	if err != nil {
		return nil, err
	}
	offer, err := q.find()
	if errors.Is(err, errNoRoom) {
		err = s.refusalOf(ctx, q)
	}
	if err != nil {
		return nil, err
	}
	offers := []models.Offer{offer}
	return &offers[0], s.saySecuring(ctx, q, offers)
}

func (s *Service) quoterFor(ctx context.Context, actor models.Actor, req models.Request) (*quoter, error) {
	o, err := newOrder(actor, req, s.calendar.Now())
	if err != nil {
		return nil, err
	}
	if err := o.lookUp(ctx, s.store, s.calendar.Now()); err != nil {
		return nil, err
	}
	if err := o.follow(ctx, s.store); err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	q, err := newQuoter(snapshot, s.calendar.Now(), o)
	// A window goes on under the renewal, if there is no room in it before the contract ends.
	if end := o.contract.Period.End; o.flexible() && !o.Queued && o.contract.RenewalID != 0 && end.Add(o.Duration) <= o.Window.End {
		if err == nil {
			_, err = q.find()
		}
		if err != nil {
			req.Window.Start = end
			return s.quoterFor(ctx, actor, req)
		}
	}
	return q, err
}

// nextHour is the first full hour at or after a time.
func nextHour(t models.Time, zone *time.Location) models.Time {
	_, minute, second := t.In(zone).Clock()
	return t.Add((models.Hour - models.Seconds(60*minute+second)) % models.Hour)
}

// nextMorning is the start of the working day on the date after a time's.
func nextMorning(t models.Time, zone *time.Location) models.Time {
	year, month, day := t.In(zone).Date()
	return models.TimeOf(time.Date(year, month, day+1, workdayStart, 0, 0, 0, zone))
}
