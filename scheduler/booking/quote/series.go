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
	// MaxTrials bounds how often a whole series is tried at another time.
	MaxTrials = 8
)

// SeriesOrder is a valid request for a series. Its order is for any one occurrence.
type SeriesOrder struct {
	Order
	Asked   models.Request
	Starts  []recurrence.Start
	lengths recurrence.Lengths
}

func NewSeriesOrder(actor models.Actor, req models.Request, now models.Time) (*SeriesOrder, error) {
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
	return &SeriesOrder{o, req, starts, lengths}, nil
}

// PlaceAll gives each occurrence its place or its clash. What is wrong with the first is wrong with the request.
func (w *SeriesOrder) PlaceAll(ctx context.Context, b *Trial, place func(*Quoter) (models.Occurrence, error)) (occurrences []models.Occurrence, err error) {
	if latest := b.Now.Add(b.Snapshot.Inventory.Ahead); w.Starts[len(w.Starts)-1].At > latest {
		return nil, models.InvalidField("repeat.rrule", "it goes on past %s, which is as far ahead as can be booked; end it sooner",
			latest.In(models.Zone(w.Asked.Repeat.TimeZone)).Format(time.DateOnly))
	}
	o := w.Order
	for i, start := range w.Starts {
		var placed models.Occurrence
		o.Start, o.Duration = start.At, w.lengths.From(start)
		q, err := b.Quoter(ctx, o, start.At)
		if err == nil {
			// A renewal may have frozen another version of an image, and the series keeps to one.
			o.Parts = withImagesOf(o.Parts, q.Parts)
			placed, err = place(q)
		}
		invalid, ruledOut := errors.AsType[models.Invalid](err)
		switch {
		case ruledOut && i > 0:
			placed.Clash = []models.Shortage{models.Ruled(invalid[0].Message)}
		case errors.Is(err, ErrNoRoom):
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
func (q *Quoter) clash() []models.Shortage {
	if shortages, _, _ := q.shortages(); shortages != nil {
		return shortages
	}
	return []models.Shortage{models.Ruled("the room that is free is in pieces that are too small")}
}

func CandidateClasses(inv *models.Inventory, part models.Part) []models.Class {
	classes := slices.DeleteFunc(slices.Clone(inv.Classes), func(c models.Class) bool {
		return part.Site != "" && inv.Site(c.SiteID).Name != part.Site || c.Hosts.Len() < part.WholeHosts()
	})
	slices.SortStableFunc(classes, func(a, b models.Class) int {
		return cmp.Or(cmp.Compare(a.GPUs, b.GPUs), cmp.Compare(a.Memory, b.Memory))
	})
	return classes
}

// JudgeSeries refuses clashes that are not to be skipped, and offers the rest. It also refuses a price above the one agreed.
func JudgeSeries(offer *models.Offer, skip bool, agreed *models.Credits) *models.Refusal {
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
