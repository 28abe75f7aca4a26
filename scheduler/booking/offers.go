package booking

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
)

func (s *Service) Trial(ctx context.Context) (*quote.Trial, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	return &quote.Trial{Store: s.store, Snapshot: snapshot, Now: s.calendar.Now(), Contracts: map[models.ID]*models.Contract{}, LastID: math.MaxInt64 / 2}, err
}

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
	q, err := s.QuoterFor(ctx, actor, req)
	if err == nil && slices.ContainsFunc(q.Parts, quote.Reads) {
		o := q.ForLater()
		if q.AtOnce {
			o.Start = q.Now
		}
		q, err = quote.NewQuoter(q.Snapshot, q.Now, o)
	}
	if err != nil {
		return nil, err
	}
	from, last := q.Starts()
	if !q.Flexible() {
		last = q.Horizon()
	}
	var offers []models.Offer
	for next, zone := *q, models.Zone(actor.TimeZone); len(offers) < maxOffers; {
		offer, err := next.Search(from, last)
		if errors.Is(err, quote.ErrNoRoom) {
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
		if next.Flexible() {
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
		w, err := quote.NewSeriesOrder(actor, req, s.calendar.Now())
		if err != nil {
			return nil, err
		}
		return s.quoteSeries(ctx, w)
	}
	q, err := s.QuoterFor(ctx, actor, req)
	if err != nil {
		return nil, err
	}
	offer, err := q.Find()
	if errors.Is(err, quote.ErrNoRoom) {
		err = s.refusalOf(ctx, q)
	}
	if err != nil {
		return nil, err
	}
	offers := []models.Offer{offer}
	return &offers[0], s.saySecuring(ctx, q, offers)
}

func (s *Service) QuoterFor(ctx context.Context, actor models.Actor, req models.Request) (*quote.Quoter, error) {
	o, err := quote.NewOrder(actor, req, s.calendar.Now())
	if err != nil {
		return nil, err
	}
	if err := o.LookUp(ctx, s.store, s.calendar.Now()); err != nil {
		return nil, err
	}
	if err := o.Follow(ctx, s.store); err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	q, err := quote.NewQuoter(snapshot, s.calendar.Now(), o)
	// A window goes on under the renewal, if there is no room in it before the contract ends.
	if end := o.PaidBy.Period.End; o.Flexible() && !o.Queued && o.PaidBy.RenewalID != 0 && end.Add(o.Duration) <= o.Window.End {
		if err == nil {
			_, err = q.Find()
		}
		if err != nil {
			req.Window.Start = end
			return s.QuoterFor(ctx, actor, req)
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

// saySecuring fills in when the offers' sites would secure them.
func (s *Service) saySecuring(ctx context.Context, q *quote.Quoter, offers []models.Offer) error {
	if !q.Snapshot.Inventory.AnySecuring() {
		return nil
	}
	clusters, err := s.store.Clusters(ctx)
	for i := range offers {
		offers[i].Securing = clusters.OfOffer(q.Snapshot.Inventory, &offers[i], q.Now)
		q.SayClaiming(&offers[i])
	}
	return err
}

// refusalOf does that for a refusal's alternatives.
func (s *Service) refusalOf(ctx context.Context, q *quote.Quoter) error {
	refusal := q.Refusal()
	return cmp.Or[error](s.saySecuring(ctx, q, refusal.Alternatives), refusal)
}
