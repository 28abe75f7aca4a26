package booking

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/recurrence"
)

// Reached gives a booking's series with only what a reach takes in: the booking itself unless it is over, and the others that have yet to begin.
func Reached(ctx context.Context, st *store.Store, actor models.Actor, id models.ID, reach models.Reach) (*models.Booking, *models.Series, error) {
	b, err := Changeable(ctx, st, actor, id)
	if err != nil {
		return nil, nil, err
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
			other.ID != b.ID && (other.State.Underway() || !other.ChangeableBy(actor) || reach == models.AndFollowing && other.Start < b.Start)
	})
	return b, series, nil
}

// seriesChange is an amendment as it falls on each occurrence, in the order in which to make them.
type seriesChange struct {
	models.Amendment
	actor models.Actor
	each  []occurrenceChange
}

type occurrenceChange struct {
	models.Amendment
	booking *models.Booking
	note    string
}

func newSeriesChange(ctx context.Context, st *store.Store, now models.Time, actor models.Actor, id models.ID, a models.Amendment) (*seriesChange, error) {
	b, series, err := Reached(ctx, st, actor, id, a.Reach)
	if err != nil {
		return nil, err
	}
	wanted, err := quote.WantedSpan(b, a, now)
	if err != nil {
		return nil, err
	}
	c := &seriesChange{Amendment: a, actor: actor}
	for i := range series.Bookings {
		other := &series.Bookings[i]
		start := recurrence.Shifted(other.Start, b.Start, wanted.Start, models.Zone(series.TimeZone))
		change := occurrenceChange{models.Amendment{Name: a.Name, Start: &start.At}, other, start.Note}
		model := other.Span
		if wanted.Length() != b.Length() {
			model, change.Duration = wanted, a.Duration
		}
		if length := lengthAt(series, i, model, start); length != model.Length() {
			change.Duration = &length
		}
		c.each = append(c.each, change)
	}
	if c.each == nil {
		return nil, models.Conflict("all of those occurrences have begun or are over, so there is nothing to change")
	}
	// Each moves into what the one ahead of it has left.
	if wanted.Start > b.Start {
		slices.Reverse(c.each)
	}
	return c, nil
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

// previewSeries gives each occurrence as it would be, or with its clash as it would have been.
func (s *Service) previewSeries(ctx context.Context, c *seriesChange) (*models.Offer, error) {
	b, err := s.Trial(ctx)
	if err != nil {
		return nil, err
	}
	offer, dearer := &models.Offer{}, map[models.ID]models.Credits{}
	for _, change := range c.each {
		o, fee, err := tryChange(ctx, b, c.actor, change, dearer)
		if err != nil {
			return nil, err
		}
		offer.Occurrences, offer.Cost = append(offer.Occurrences, o), offer.Cost+o.Cost
		offer.CancelFee += fee
	}
	slices.SortFunc(offer.Occurrences, func(a, b models.Occurrence) int { return cmp.Compare(a.Start, b.Start) })
	offer.Span = offer.Occurrences[0].Span
	if refusal := quote.JudgeSeries(offer, c.SkipClashes, c.MaxCost); refusal != nil {
		return nil, refusal
	}
	return offer, nil
}

// tryChange takes what the changes before it have added to each contract's commitments. It also gives what cancelling would then cost.
func tryChange(ctx context.Context, b *quote.Trial, actor models.Actor, change occurrenceChange, dearer map[models.ID]models.Credits) (_ models.Occurrence, fee models.Credits, _ error) {
	was := change.booking
	o := models.Occurrence{BookingID: was.ID, Span: models.SpanOf(*change.Start, *cmp.Or(change.Duration, new(was.Length()))), Cost: was.Cost, Note: change.note}
	r, err := newChange(ctx, b.Store, b.Snapshot, b.Now, actor, was.ID, change.Amendment)
	var offer models.Offer
	var edit models.Edit
	if err == nil && r.Wanted != was.Span {
		r.Order.PaidBy.Committed += dearer[was.ContractID]
		r.Booking.Holds = b.Current(r.Booking.Holds)
		offer, edit, err = r.Plan(r.Wanted)
	}
	invalid, ruledOut := errors.AsType[models.Invalid](err)
	switch {
	case ruledOut:
		o.Clash = []models.Shortage{models.Ruled(invalid[0].Message)}
	case errors.As(err, new(models.Conflict)):
		o.Clash = []models.Shortage{models.Ruled(err.Error())}
	case errors.Is(err, quote.ErrNoRoom):
		o.Clash = r.Clash()
	case err != nil:
		return o, 0, err
	case offer.Start != 0:
		use := *r.Booking.Counted
		use.Span, use.Cost, use.Cores, use.GPUs = offer.Span, offer.Cost, offer.Cores, offer.GPUs
		edit.Uncount, o.Span, o.Cost = r.Booking.Counted, offer.Span, offer.Cost
		dearer[was.ContractID] += offer.Cost - was.Cost
		b.Suppose(edit, &use)
		return o, offer.CancelFee, nil
	}
	return o, 0, nil
}

// amendSeries answers with the booking that was named, and every occurrence that was reached.
func (s *Service) amendSeries(ctx context.Context, actor models.Actor, id models.ID, a models.Amendment) (*models.Booking, error) {
	var offer *models.Offer
	_, err := Retried(func() (models.ID, error) { return 0, nil }, func() (models.ID, error) {
		c, err := newSeriesChange(ctx, s.store, s.calendar.Now(), actor, id, a)
		if err != nil {
			return 0, err
		}
		if offer, err = s.previewSeries(ctx, c); err != nil {
			return 0, err
		}
		return id, s.calendar.Write(ctx, func(tx *calendar.Tx) error { return c.make(ctx, tx, offer.Occurrences) })
	})
	b, err := s.GetAfter(ctx, actor, id, err)
	if err == nil {
		b.Occurrences = offer.Occurrences
	}
	return b, err
}

// make carries out what a preview found to fit, at no more than its prices.
func (c *seriesChange) make(ctx context.Context, tx *calendar.Tx, previewed []models.Occurrence) error {
	for _, change := range c.each {
		o := previewed[slices.IndexFunc(previewed, func(o models.Occurrence) bool { return o.BookingID == change.booking.ID })]
		if o.Clash != nil {
			continue
		}
		change.MaxCost = &o.Cost
		r, err := newChange(ctx, tx.Store, tx.Snapshot(), tx.Now, c.actor, o.BookingID, change.Amendment)
		if err == nil {
			err = record.Amend(ctx, r, tx, c.actor, change.Amendment)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
