package quote

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/recurrence"
)

// occurrenceChange is an amendment to a series, as it falls on one occurrence.
type occurrenceChange struct {
	models.Amendment
	booking *models.Booking
	note    string
}

// DecideSeriesChange plans an amendment that was made to one booking for all the bookings of a series that it is given.
// The offer has each occurrence as it would be, or with its clash as it would have been.
func DecideSeriesChange(ctx context.Context, view View, actor models.Actor, b *models.Booking, series *models.Series, a models.Amendment) (*Plan, error) {
	changes, err := changesOf(series, b, a, view.Now())
	if err != nil {
		return nil, err
	}
	t := NewTrial(view)
	var offer models.Offer
	for _, change := range changes {
		o, fee, err := t.tryChange(ctx, actor, change)
		if err != nil {
			return nil, err
		}
		offer.Occurrences, offer.Cost, offer.CancelFee = append(offer.Occurrences, o), offer.Cost+o.Cost, offer.CancelFee+fee
	}
	slices.SortFunc(offer.Occurrences, func(a, b models.Occurrence) int { return cmp.Compare(a.Start, b.Start) })
	offer.Span = offer.Occurrences[0].Span
	if refusal := judgeSeries(&offer, a.SkipClashes, a.MaxCost); refusal != nil {
		return nil, refusal
	}
	p := t.Plan()
	p.Offer, p.MaxCost = offer, new(p.Cost())
	return p, nil
}

// changesOf gives them in the order in which to make them.
func changesOf(series *models.Series, b *models.Booking, a models.Amendment, now models.Time) (changes []occurrenceChange, _ error) {
	wanted, err := wantedSpan(b, a, now)
	if err != nil {
		return nil, err
	}
	for i := range series.Bookings {
		other := &series.Bookings[i]
		start := recurrence.Shifted(other.Start, b.Start, wanted.Start, models.Zone(series.TimeZone))
		change := occurrenceChange{models.Amendment{Name: a.Name, Start: &start.At, Reason: a.Reason}, other, start.Note}
		model := other.Span
		if wanted.Length() != b.Length() {
			model, change.Duration = wanted, a.Duration
		}
		if length := lengthAt(series, i, model, start); length != model.Length() {
			change.Duration = &length
		}
		changes = append(changes, change)
	}
	if changes == nil {
		return nil, models.Conflict("all of those occurrences have begun or are over, so there is nothing to change")
	}
	// They are ordered so that each can move into the time that the one before has just left.
	if wanted.Start > b.Start {
		slices.Reverse(changes)
	}
	return changes, nil
}

// lengthAt gives the length of an occurrence that is to be like a span, from another start. Whole days stay whole.
func lengthAt(series *models.Series, i int, like models.Span, start recurrence.Start) models.Seconds {
	var around []recurrence.Start
	for _, b := range series.Bookings[max(0, i-1):min(len(series.Bookings), i+2)] {
		around = append(around, recurrence.Start{At: b.Start})
	}
	if start.At == like.Start {
		return like.Length()
	}
	return recurrence.LengthsOf(like, around, models.Zone(series.TimeZone)).From(start)
}

// tryChange takes the change if it fits. It also gives what cancelling would then cost.
func (t *Trial) tryChange(ctx context.Context, actor models.Actor, change occurrenceChange) (_ models.Occurrence, fee models.Credits, _ error) {
	was := change.booking
	o := models.Occurrence{BookingID: was.ID, Span: models.SpanOf(*change.Start, *cmp.Or(change.Duration, new(was.Length()))), Cost: was.Cost, Note: change.note}
	var d *Decision
	r, err := newChange(ctx, t, actor, t.Current(was), change.Amendment)
	if err == nil {
		d, err = r.decide(was)
	}
	switch invalid, ruledOut := errors.AsType[models.Invalid](err); {
	case ruledOut:
		o.Clash = []models.Shortage{models.ShortageByRule(invalid[0].Message)}
	case errors.As(err, new(models.Conflict)):
		o.Clash = []models.Shortage{models.ShortageByRule(err.Error())}
	case errors.Is(err, ErrNoRoom):
		o.Clash = r.clash()
	case err != nil:
		return o, 0, err
	default:
		t.Take(d)
		o.Span, o.Cost = d.Span, d.Cost
		if d.Span != was.Span {
			fee = d.CancelFee
		}
	}
	return o, fee, nil
}

func (r *changer) clash() []models.Shortage {
	if _, _, shortages, _ := r.resize(r.wanted.End); shortages != nil && r.wanted.Start == r.booking.Start {
		return shortages
	}
	q, err := r.quoter(r.wanted)
	if err != nil {
		return []models.Shortage{models.ShortageByRule(err.Error())}
	}
	return q.Clash()
}
