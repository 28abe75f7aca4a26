package workflows

import (
	"errors"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/graph"
)

// workflowOrder is a valid request for a workflow, from someone who may make it.
type workflowOrder struct {
	models.WorkflowRequest
	*graph.Graph
	// orders has one for each item, without its time.
	orders []quote.Order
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
