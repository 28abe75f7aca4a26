package workflows

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// runsPerSecond is about how many bookings are planned and recorded in a second, on a slow machine.
const runsPerSecond = 100

// search places a workflow on one view, as often as it takes to find the best way.
type search struct {
	*workflowOrder
	view quote.View
}

// placed is one way for a workflow.
type placed struct {
	models.WorkflowOffer
	order *workflowOrder
	// plan has the runs of the items, in the graph's order.
	plan *quote.Plan
}

// way says how to place a workflow.
type way struct {
	deadline models.Time
	// alike keeps the runs of a sweep to the classes that its first one got.
	alike bool
	// whole is the size of all its bookings together, if that needs approval.
	whole *quota.Size
}

// noRoom is quote.ErrNoRoom with the run that found none.
type noRoom struct{ *quote.Quoter }

func (noRoom) Error() string { return quote.ErrNoRoom.Error() }
func (noRoom) Unwrap() error { return quote.ErrNoRoom }

// decide plans a workflow, or gives a *models.Refusal. Its runs cannot slip without those that follow them,
// so it leaves time for itself to be recorded, and more for each attempt that has come too late.
func decide(ctx context.Context, view quote.View, actor models.Actor, req models.WorkflowRequest, attempts int) (*placed, error) {
	w, err := newWorkflowOrder(actor, req, view.Now())
	if err != nil {
		return nil, err
	}
	runs := 0
	for _, item := range w.Items {
		runs += item.Size()
	}
	leeway := models.Seconds(runs/runsPerSecond)<<attempts + models.Seconds(attempts)
	s := search{w, quote.Supposing(view, view.Snapshot(), view.Now().Add(leeway))}
	found, err := s.try(ctx, way{deadline: w.Window.End})
	if errors.Is(err, quote.ErrNoRoom) {
		return nil, s.refusal(ctx, err)
	} else if err != nil {
		return nil, err
	}
	// The earliest times may put some runs on dear hosts, which the deadline does not call for.
	if !w.Queued && slices.ContainsFunc(found.Offers, differInCost) {
		if alike, err := s.try(ctx, way{deadline: w.Window.End, alike: true}); err == nil && alike.Cost < found.Cost {
			found = alike
		}
	}
	if w.MaxCost != nil && found.Cost > *w.MaxCost {
		return nil, &models.Refusal{Shortages: []models.Shortage{quote.OverAgreedPrice(found.Cost, *w.MaxCost)}}
	}
	found.plan.MaxCost = w.MaxCost
	return found, ctx.Err()
}

func differInCost(runs []models.Offer) bool {
	return slices.ContainsFunc(runs, func(o models.Offer) bool { return o.Cost != runs[0].Cost })
}

// try places the whole workflow, and again if its bookings must leave time for an approval of them all.
func (s search) try(ctx context.Context, how way) (*placed, error) {
	found, last, err := s.placeAll(ctx, how)
	if err != nil {
		return nil, err
	}
	whole := found.plan.Size()
	if len(found.plan.Decisions) > 1 && last.NeedsApproval(found.plan.End(), whole) {
		how.whole = &whole
		found, _, err = s.placeAll(ctx, how)
	}
	return found, err
}

// placeAll goes through the items in order. Each run gets the earliest time that leaves room before the deadline for what depends on it.
func (s search) placeAll(ctx context.Context, how way) (_ *placed, last *quote.Quoter, _ error) {
	trial, ends := quote.NewTrial(s.view), make([]quote.Bound, len(s.Items))
	offer := models.WorkflowOffer{Span: models.Span{Start: models.Forever}, Offers: make([][]models.Offer, len(s.Items))}
	for _, i := range s.Order {
		var after quote.Bound
		for _, e := range s.Before[i] {
			after = after.OrLater(ends[e.Item])
		}
		o := s.orders[i]
		if !s.Queued {
			o.Window.End = how.deadline.Add(-s.Tail[i])
			if max(o.Window.Start, trial.Now(), after.At).Add(o.Duration) > o.Window.End {
				return nil, nil, quote.ErrNoRoom
			}
		}
		var err error
		if offer.Offers[i], last, err = s.placeRuns(ctx, trial, s.Items[i], o, after, how); err != nil {
			return nil, nil, ofItem(i, err)
		}
		for _, run := range offer.Offers[i] {
			offer.Span, offer.Cost = models.Span{Start: min(offer.Start, run.Start), End: max(offer.End, run.End)}, offer.Cost+run.Cost
			if !s.Queued {
				ends[i] = ends[i].OrLater(quote.Bound{At: run.End, Name: s.Items[i].Name})
			}
		}
	}
	return &placed{offer, s.workflowOrder, trial.Plan()}, last, nil
}

func (s search) placeRuns(ctx context.Context, trial *quote.Trial, item models.WorkflowItem, o quote.Order, after quote.Bound, how way) (offers []models.Offer, q *quote.Quoter, err error) {
	from, splits := after.At, slices.ContainsFunc(o.Parts, func(p models.Part) bool { return p.Splittable })
	var like []models.Hold
	for run := range item.Size() {
		if item.Runs > 0 {
			o.Name, o.Run.Number, o.Run.Runs = runName(item, run), run+1, item.Runs
		}
		if q, err = quote.NewQuoter(ctx, trial, o.InWorkflow(after, how.whole, like)); err != nil {
			return nil, nil, err
		}
		d, err := q.Decide(from)
		if errors.Is(err, quote.ErrNoRoom) {
			return nil, nil, noRoom{q}
		} else if err != nil {
			return nil, nil, err
		}
		trial.Take(d)
		offers = append(offers, d.Offer)
		if !s.Queued {
			from = d.Start // What did not fit this run does not fit the next.
		}
		if how.alike && run == 0 && !splits {
			like = slices.DeleteFunc(slices.Clone(d.Edit.Put), func(h models.Hold) bool { return h.BookingID != 0 })
		}
	}
	return offers, q, nil
}

func runName(item models.WorkflowItem, run int) string {
	number := fmt.Sprintf(" %d/%d", run+1, item.Runs)
	name := []rune(item.Name)
	return string(name[:min(len(name), models.MaxNameLength-len(number))]) + number
}
