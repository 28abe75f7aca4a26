package quote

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
func Offers(ctx context.Context, view View, actor models.Actor, req models.Request) ([]models.Offer, error) {
	if req.Start == 0 && req.Window == (models.Span{}) && !req.Queued && !req.Urgent && req.Inside == 0 {
		req.Start = view.Now()
	}
	if req.Repeat != nil {
		offer, err := Quote(ctx, view, actor, req)
		if err != nil {
			return nil, err
		}
		return []models.Offer{*offer}, nil
	}
	q, err := quoterFor(ctx, view, actor, req)
	if err == nil && slices.ContainsFunc(q.Parts, reads) {
		q, err = NewQuoter(ctx, view, q.asked.forLater())
	}
	if err != nil {
		return nil, withWhatWorks(ctx, view, err)
	}
	offers, err := q.slots(models.Zone(actor.TimeZone))
	if err != nil {
		return nil, err
	}
	if offers == nil || !q.flexible() && offers[0].Start > q.Start {
		p, err := planWithWayMade(ctx, view, q.asNewcomer())
		if err == nil {
			offers = append([]models.Offer{p.Offer}, offers[:min(len(offers), maxOffers-1)]...)
		} else if !errors.Is(err, ErrNoRoom) {
			return nil, err
		}
	}
	if offers == nil {
		return nil, q.explain(ctx, view)
	}
	return offers, q.saySecuring(ctx, view, offers)
}

// slots finds those that move no other booking, spaced by the clocks of a zone.
func (q *Quoter) slots(zone *time.Location) ([]models.Offer, error) {
	from, last := q.starts()
	if !q.flexible() {
		last = q.horizon()
	}
	var offers []models.Offer
	for next := *q; len(offers) < maxOffers; {
		offer, err := next.search(from, last)
		if errors.Is(err, ErrNoRoom) {
			break
		}
		if err != nil {
			return nil, err
		}
		offers = append(offers, offer)
		if q.Queued {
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
	return offers, nil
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
func (q *Quoter) saySecuring(ctx context.Context, view View, offers []models.Offer) error {
	if !q.snapshot.Inventory.AnySecuring() || q.block != nil {
		return nil
	}
	clusters, err := view.Clusters(ctx)
	for i := range offers {
		offers[i].Securing = clusters.OfOffer(q.snapshot.Inventory, &offers[i], q.now)
		q.sayClaiming(&offers[i])
	}
	return err
}
