package quote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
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
	Order
	asked   models.Request
	starts  []recurrence.Start
	lengths recurrence.Lengths
}

func newSeriesOrder(actor models.Actor, req models.Request, now models.Time) (*seriesOrder, error) {
	o, err := NewOrder(actor, req, now)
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

// effort says what a trial of a series does about an occurrence that does not fit.
type effort int

const (
	explainClashes effort = iota
	// markClashes says nothing of why.
	markClashes
	// stopAtClash ends the trial with ErrNoRoom, and the occurrences so far.
	stopAtClash
)

// try gives the plan for all the occurrences that fit, whose offer has each occurrence with its place or its clash.
// What is wrong with the first is wrong with the request.
func (w *seriesOrder) try(ctx context.Context, view View, how effort) (*Plan, error) {
	if latest := view.Now().Add(view.Snapshot().Inventory.Ahead); w.starts[len(w.starts)-1].At > latest {
		return nil, models.InvalidField("repeat.rrule", "it goes on past %s, which is as far ahead as can be booked; end it sooner",
			latest.In(models.Zone(w.asked.Repeat.TimeZone)).Format(time.DateOnly))
	}
	t, o := NewTrial(view), w.Order
	var occurrences []models.Occurrence
	for i, start := range w.starts {
		o.Start, o.Duration = start.At, w.lengths.From(start)
		occurrence := models.Occurrence{Span: models.SpanOf(o.Start, o.Duration), Note: start.Note}
		var d *Decision
		q, err := NewQuoter(ctx, t, o)
		if err == nil {
			// A renewal may have frozen another version of an image, and the series keeps to one.
			o.Parts = withImagesOf(o.Parts, q.Parts)
			d, err = t.takeOccurrence(ctx, q, how)
		}
		switch invalid, ruledOut := errors.AsType[models.Invalid](err); {
		case err == nil:
			occurrence.Span, occurrence.Cost = d.Span, d.Cost
		case ruledOut && i > 0:
			occurrence.Clash = []models.Shortage{models.ShortageByRule(invalid[0].Message)}
		case !errors.Is(err, ErrNoRoom):
			return nil, err
		case how == explainClashes:
			occurrence.Clash = q.Clash()
		default:
			occurrence.Clash = []models.Shortage{}
		}
		occurrences = append(occurrences, occurrence)
		if err != nil && how == stopAtClash {
			return &Plan{Offer: models.Offer{Occurrences: occurrences}}, ErrNoRoom
		}
	}
	p := t.Plan()
	if p.Decisions != nil {
		p.Offer = p.Decisions[0].Offer
	}
	offer := &p.Offer
	offer.Occurrences, offer.Cost, offer.Victims, offer.Items, offer.AtOnce = occurrences, p.Cost(), p.Victims, nil, false
	offer.Request, offer.Postpones, p.MaxCost = w.asked, len(p.Postponed), w.asked.MaxCost
	offer.Request.Parts, offer.Request.MaxCost = w.Parts, new(offer.Cost)
	return p, nil
}

// takeOccurrence has others make way only in the trial whose answer is given.
func (t *Trial) takeOccurrence(ctx context.Context, q *Quoter, how effort) (*Decision, error) {
	d, err := q.Decide(0)
	if errors.Is(err, ErrNoRoom) && how == explainClashes {
		return t.makeWay(ctx, q.asNewcomer())
	}
	if err == nil {
		t.Take(d)
	}
	return d, err
}

func decideSeries(ctx context.Context, view View, actor models.Actor, req models.Request) (*Plan, error) {
	w, err := newSeriesOrder(actor, req, view.Now())
	if err != nil {
		return nil, err
	}
	if w.asked.Repeat.Alike {
		if err := w.keepAlike(ctx, view); err != nil {
			return nil, err
		}
	}
	p, err := w.try(ctx, view, explainClashes)
	if err != nil {
		return nil, err
	}
	refusal := judgeSeries(&p.Offer, w.asked.Repeat.SkipClashes, w.asked.MaxCost)
	if refusal == nil {
		return p, nil
	}
	for i := range refusal.Alternatives {
		skipping := *w.asked.Repeat
		skipping.SkipClashes, refusal.Alternatives[i].Request.Repeat = true, &skipping
	}
	if later := w.later(ctx, view, p.Offer); later != nil {
		refusal.Alternatives = append([]models.Offer{*later}, refusal.Alternatives...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return nil, refusal
}

// later moves the whole series on by as much as its first clash needs, until none is left or it has tried enough.
func (w *seriesOrder) later(ctx context.Context, view View, offer models.Offer) *models.Offer {
	req := offer.Request
	for range maxTrials {
		first := slices.IndexFunc(offer.Occurrences, func(o models.Occurrence) bool { return o.Clash != nil })
		if first < 0 {
			break
		}
		one := req
		one.Start, one.Repeat, one.MaxCost = offer.Occurrences[first].Start, nil, nil
		q, err := quoterFor(ctx, view, w.asker, one)
		if err != nil {
			return nil
		}
		room := q.later(one)
		if room == nil || room.Start == one.Start {
			return nil
		}
		req.Start += room.Start - one.Start
		moved, err := newSeriesOrder(w.asker, req, view.Now())
		if err != nil || len(moved.starts) != len(w.starts) {
			return nil
		}
		// Where no occurrence fitted, no classes have been chosen yet.
		if req.Repeat.Alike && slices.ContainsFunc(req.Parts, func(p models.Part) bool { return p.Class == "" }) {
			if moved.keepAlike(ctx, view) != nil {
				return nil
			}
			req.Parts = moved.Parts
		}
		p, err := moved.try(ctx, view, stopAtClash)
		if p == nil {
			return nil
		}
		offer = p.Offer
		if err == nil {
			return &offer
		}
	}
	return nil
}

func withImagesOf(parts, settled []models.Part) []models.Part {
	parts = slices.Clone(parts)
	for i := range min(len(parts), len(settled)) {
		parts[i].Image = settled[i].Image
	}
	return parts
}

// judgeSeries refuses clashes that are not to be skipped, and offers the rest. It also refuses a price above the one agreed.
func judgeSeries(offer *models.Offer, skip bool, agreed *models.Credits) *models.Refusal {
	refusal, clashes := &models.Refusal{Occurrences: offer.Occurrences}, models.Clashes(offer.Occurrences)
	if clashes == 0 || skip && clashes < len(offer.Occurrences) {
		if agreed == nil || offer.Cost <= *agreed {
			return nil
		}
		refusal.Shortages, refusal.Alternatives = []models.Shortage{OverAgreedPrice(offer.Cost, *agreed)}, []models.Offer{*offer}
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
