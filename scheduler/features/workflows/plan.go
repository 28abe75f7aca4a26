package workflows

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/graph"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// workflowOrder is a valid request for a workflow, from someone who may make it.
type workflowOrder struct {
	models.WorkflowRequest
	*graph.Graph
	// orders has one for each item, without its time.
	orders []quote.Order
	// alike keeps the runs of a sweep to the classes that its first one got.
	alike bool
	// whole is the size of all its bookings together, if that needs approval.
	whole *quota.Size
}

func newWorkflowOrder(actor models.Actor, req models.WorkflowRequest, now models.Time) (*workflowOrder, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	if err := validateWorkflow(req, now); err != nil {
		return nil, err
	}
	w := &workflowOrder{WorkflowRequest: req}
	var invalid models.Invalid
	var lengths []models.Seconds
	for i, r := range req.Requests {
		r.Name, r.Community, r.Contract, r.Queued = req.Items[i].Name, req.Community, req.Contract, req.Queued
		r.Start, r.Window, r.Urgent, r.After, r.MaxCost = 0, models.Span{}, false, nil, nil
		if !req.Queued {
			r.Window = models.Span{Start: req.Window.Start, End: models.Forever}
		}
		o, err := quote.NewOrder(actor, r, now)
		if faults, is := errors.AsType[models.Invalid](ofItem(i, err)); is {
			invalid = append(invalid, faults...)
		} else if err != nil {
			return nil, err
		}
		w.orders, lengths = append(w.orders, o), append(lengths, r.Duration)
	}
	if invalid != nil {
		return nil, invalid
	}
	var err error
	w.Graph, err = graph.New(req.Items, lengths)
	return w, err
}

func validateWorkflow(req models.WorkflowRequest, now models.Time) error {
	var invalid models.Invalid
	quote.CheckName(&invalid, "name", req.Name)
	quote.CheckName(&invalid, "community", req.Community)
	quote.CheckName(&invalid, "contract", req.Contract)
	if req.Queued == (req.Window != models.Span{}) {
		invalid.Add("window", "give a window that ends at the deadline, or queue the workflow, but not both")
	} else if !req.Queued {
		quote.CheckTiming(&invalid, models.Request{Window: req.Window}, now)
	}
	if n := len(req.Items); n == 0 || n > models.MaxWorkflowItems {
		invalid.Add("bookings", "give from 1 to %d bookings or sweeps", models.MaxWorkflowItems)
		return invalid
	}
	total := 0
	for i, item := range req.Items {
		if strings.TrimSpace(item.Name) == "" || strings.Contains(item.Name, ",") {
			invalid.Add(graph.Field(i, "name"), "give it a name without a comma, by which others can depend on it")
		}
		if item.Runs < 0 || item.Runs > models.MaxWorkflowBookings {
			invalid.Add(graph.Field(i, "runs"), "use a whole number from 1 to %d", models.MaxWorkflowBookings)
		} else {
			total += item.Size()
		}
	}
	if total > models.MaxWorkflowBookings {
		invalid.Add("bookings", "a workflow has at most %d bookings, and this has %d, since each run of a sweep counts; do more in each run", models.MaxWorkflowBookings, total)
	}
	return invalid.Err()
}

// ofItem puts what is wrong with one item's request at that item's fields.
func ofItem(item int, err error) error {
	invalid, is := errors.AsType[models.Invalid](err)
	if !is {
		return err
	}
	invalid = slices.Clone(invalid)
	for i, fault := range invalid {
		if fault.Field != "community" && fault.Field != "contract" {
			invalid[i].Field = graph.Field(item, fault.Field)
		}
	}
	return invalid
}

// placer gives one run of an item its place. In a trial the booking has only its span and its holds.
type placer func(q *quote.Quoter, item, run int) (*models.Booking, error)

// placeAll goes through the runs in order. Each gets the earliest time that leaves room before the deadline for what depends on it.
func (w *workflowOrder) placeAll(ctx context.Context, b *quote.Trial, deadline models.Time, place placer) error {
	ids, ends := make([][]models.ID, len(w.Items)), make([]quote.Bound, len(w.Items))
	for _, i := range w.Order {
		o := w.orders[i]
		o.Workflow = w.whole
		for _, e := range w.Before[i] {
			for _, id := range ids[e.Item] {
				o.After = append(o.After, models.Dependency{AfterID: id, AnyEnd: e.AnyEnd})
			}
			o.NotBefore = o.NotBefore.OrLater(ends[e.Item])
		}
		if !w.Queued {
			if o.Window.End = deadline.Add(-w.Tail[i]); max(o.Window.Start, b.Now, o.NotBefore.At).Add(o.Duration) > o.Window.End {
				return quote.ErrNoRoom
			}
		}
		placed, err := w.placeRuns(ctx, b, i, o, place)
		if err != nil {
			return ofItem(i, err)
		}
		for _, run := range placed {
			if ids[i] = append(ids[i], run.ID); !w.Queued {
				ends[i] = ends[i].OrLater(quote.Bound{At: run.End, Name: w.Items[i].Name})
			}
		}
	}
	return nil
}

func (w *workflowOrder) placeRuns(ctx context.Context, b *quote.Trial, i int, o quote.Order, place placer) (placed []*models.Booking, err error) {
	item, splits := w.Items[i], slices.ContainsFunc(o.Parts, func(p models.Part) bool { return p.Splittable })
	for run := range item.Size() {
		if item.Runs > 0 {
			o.Name, o.Run.Number, o.Run.Runs = runName(item, run), run+1, item.Runs
		}
		q, err := b.Quoter(ctx, o, o.NotBefore.At)
		if err != nil {
			return nil, err
		}
		if w.alike && run > 0 && !splits {
			q.Demand = q.Demand.Like(placed[0].Holds)
		}
		booking, err := place(q, i, run)
		if err != nil {
			return nil, err
		}
		placed = append(placed, booking)
	}
	return placed, nil
}

func runName(item models.WorkflowItem, run int) string {
	number := fmt.Sprintf(" %d/%d", run+1, item.Runs)
	name := []rune(item.Name)
	return string(name[:min(len(name), models.MaxNameLength-len(number))]) + number
}

// try places the whole workflow on a snapshot. It gives the last quoter too, which with errNoRoom is the one that found none, unless time ran out between two.
func (s *Service) try(ctx context.Context, w *workflowOrder, deadline models.Time) (offer *models.WorkflowOffer, last *quote.Quoter, err error) {
	w.whole = nil
	if offer, last, err = s.tryOnce(ctx, w, deadline); err != nil {
		return offer, last, err
	}
	var whole quota.Size
	runs := slices.Concat(offer.Offers...)
	for i := range runs {
		size := quota.SizeOf(&runs[i])
		whole.Cost, whole.CoreTime = whole.Cost+size.Cost, whole.CoreTime+size.CoreTime
	}
	if above, _ := quota.NeedsApproval(last.Limits(offer.End), whole); above == nil || len(runs) == 1 {
		return offer, last, nil
	}
	// Its bookings must then leave time for the approval.
	w.whole = &whole
	return s.tryOnce(ctx, w, deadline)
}

func (s *Service) tryOnce(ctx context.Context, w *workflowOrder, deadline models.Time) (offer *models.WorkflowOffer, last *quote.Quoter, err error) {
	b, err := s.bookings.Trial(ctx)
	if err != nil {
		return nil, nil, err
	}
	offer = &models.WorkflowOffer{Span: models.Span{Start: models.Forever}, Offers: make([][]models.Offer, len(w.Items))}
	err = w.placeAll(ctx, b, deadline, func(q *quote.Quoter, item, run int) (*models.Booking, error) {
		from := q.NotBefore.At
		if run > 0 && !w.Queued {
			from = offer.Offers[item][run-1].Start // What did not fit the last run does not fit this one.
		}
		last = q
		found, holds, err := b.Try(q, from)
		if err != nil {
			return nil, err
		}
		offer.Offers[item], offer.Cost = append(offer.Offers[item], found), offer.Cost+found.Cost
		offer.Span = models.Span{Start: min(offer.Start, found.Start), End: max(offer.End, found.End)}
		return &models.Booking{Span: found.Span, Holds: holds}, nil
	})
	return offer, last, err
}

func (s *Service) quoteWorkflow(ctx context.Context, w *workflowOrder) (*models.WorkflowOffer, error) {
	offer, stuck, err := s.try(ctx, w, w.Window.End)
	if errors.Is(err, quote.ErrNoRoom) && !w.Queued {
		if offer, stuck, err = s.try(ctx, w, models.Forever); err == nil {
			return nil, w.tooLate(s.withDeadline(ctx, w, offer), s.calendar.Now())
		}
	}
	if errors.Is(err, quote.ErrNoRoom) {
		refusal := &models.Refusal{Shortages: stuck.Refusal().Shortages}
		for i := range refusal.Shortages {
			refusal.Shortages[i].What += " for “" + stuck.Name + "”"
		}
		return nil, refusal
	}
	if err != nil {
		return nil, err
	}
	// The earliest times may put some runs on dear hosts, which the deadline does not call for.
	if w.alike = !w.Queued && slices.ContainsFunc(offer.Offers, differInCost); w.alike {
		whole := w.whole
		if alike, _, err := s.try(ctx, w, w.Window.End); err == nil && alike.Cost < offer.Cost {
			offer = alike
		} else {
			w.alike, w.whole = false, whole
		}
	}
	return offer, w.judgeCost(offer.Cost)
}

// withDeadline turns an offer for an endless window into one that ends at a deadline which can be booked.
// That window may have earned discounts, and the search may find less when it is bounded so closely.
func (s *Service) withDeadline(ctx context.Context, w *workflowOrder, endless *models.WorkflowOffer) *models.WorkflowOffer {
	for _, slack := range []models.Seconds{0, models.Minute, 10 * models.Minute, models.Hour, models.Day} {
		deadline := endless.End.Add(slack)
		if offer, _, err := s.try(ctx, w, deadline); err == nil {
			offer.End = deadline
			return offer
		}
	}
	return endless
}

func differInCost(runs []models.Offer) bool {
	return slices.ContainsFunc(runs, func(o models.Offer) bool { return o.Cost != runs[0].Cost })
}

// tooLate refuses a deadline, and offers the one that can be met.
func (w *workflowOrder) tooLate(later *models.WorkflowOffer, now models.Time) *models.Refusal {
	left := models.Span{Start: max(w.Window.Start, now), End: w.Window.End}
	return &models.Refusal{
		Shortages:    []models.Shortage{{What: "time before the deadline", Needed: models.Seconds(later.End - left.Start).String(), Free: left.Length().String(), Span: left}},
		Alternatives: []models.Offer{{Span: later.Span, Cost: later.Cost}},
	}
}

func (w *workflowOrder) judgeCost(cost models.Credits) error {
	if w.MaxCost == nil || cost <= *w.MaxCost {
		return nil
	}
	return &models.Refusal{Shortages: []models.Shortage{quote.OverAgreedPrice(cost, *w.MaxCost)}}
}
