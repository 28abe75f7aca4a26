package workflows

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
)

// refusal offers a later deadline, if that is all that the workflow lacks. Otherwise it says what is short for the run that found no room.
func (s search) refusal(ctx context.Context, err error) error {
	if !s.Queued {
		var endless *placed
		if endless, err = s.try(ctx, way{deadline: models.Forever}); err == nil {
			return s.tooLate(s.withDeadline(ctx, endless))
		}
	}
	stuck, is := errors.AsType[noRoom](err)
	if !is {
		return err
	}
	refusal := &models.Refusal{Shortages: stuck.Clash()}
	for i := range refusal.Shortages {
		refusal.Shortages[i].What += " for “" + stuck.Name + "”"
	}
	return refusal
}

// withDeadline turns an offer for an endless window into one that ends at a deadline which can be booked.
// That window may have earned discounts, and the search may find less when it is bounded so closely.
func (s search) withDeadline(ctx context.Context, endless *placed) models.WorkflowOffer {
	for _, slack := range []models.Seconds{0, models.Minute, 10 * models.Minute, models.Hour, models.Day} {
		deadline := endless.End.Add(slack)
		if found, err := s.try(ctx, way{deadline: deadline}); err == nil {
			found.End = deadline
			return found.WorkflowOffer
		}
	}
	return endless.WorkflowOffer
}

// tooLate refuses a deadline, and offers the one that can be met.
func (s search) tooLate(later models.WorkflowOffer) *models.Refusal {
	left := models.Span{Start: max(s.Window.Start, s.view.Now()), End: s.Window.End}
	return &models.Refusal{
		Shortages:    []models.Shortage{{What: "time before the deadline", Needed: models.Seconds(later.End - left.Start).String(), Free: left.Length().String(), Span: left}},
		Alternatives: []models.Offer{{Span: later.Span, Cost: later.Cost}},
	}
}
