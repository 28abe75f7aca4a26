package api

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-portal/berth/models"
)

type workflowRequest struct {
	Name      string        `json:"name,omitempty"`
	Community string        `json:"community,omitempty"`
	Contract  string        `json:"contract,omitempty"`
	Window    *window       `json:"window,omitempty"   doc:"Books it ahead, to be over by latest_end."`
	Queued    bool          `json:"queued,omitempty"   doc:"In place of a window."`
	Bookings  []itemRequest `json:"bookings"           maxItems:"100" nullable:"false"`
	MaxCost   *string       `json:"max_cost,omitempty" nullable:"false" doc:"Refuse if it would cost more credits than this in all."`

	read models.WorkflowRequest
}

// itemRequest is a bookingRequest without what the workflow settles.
type itemRequest struct {
	Name     string   `json:"name"`
	Runs     int      `json:"runs,omitempty"      minimum:"1" maximum:"1000" doc:"Makes it a sweep. Each run finds its number in BERTH_RUN."`
	After    []string `json:"after,omitempty"     nullable:"false" doc:"The names of those that must succeed first."`
	AfterAny []string `json:"after_any,omitempty" nullable:"false" doc:"The names of those that must end first, in any way."`

	Duration     string            `json:"duration,omitempty" example:"2h"`
	Parts        []partRequest     `json:"parts,omitempty" maxItems:"32" nullable:"false"`
	Pools        poolAmounts       `json:"pools,omitempty"`
	Application  string            `json:"application,omitempty"`
	Parameters   map[string]string `json:"parameters,omitempty"`
	Script       string            `json:"script,omitempty"`
	SetUp        string            `json:"setup,omitempty"`
	Directory    string            `json:"directory,omitempty"`
	LeastWorkers int               `json:"least_workers,omitempty"`
	UserData     string            `json:"user_data,omitempty"`
	IfPreempted  string            `json:"if_preempted,omitempty" enum:"queue,end"`
}

// Resolve reads the fields that are written as text.
func (w *workflowRequest) Resolve(huma.Context) []error {
	var faults faults
	w.read = models.WorkflowRequest{
		Name: w.Name, Community: w.Community, Contract: w.Contract, Queued: w.Queued, MaxCost: parseGiven(&faults, "max_cost", w.MaxCost, models.ParseCredits),
	}
	if w.Window != nil {
		w.read.Window = models.Span{Start: timeOf(w.Window.Earliest), End: timeOf(w.Window.LatestEnd)}
	}
	for i, item := range w.Bookings {
		r := bookingRequest{
			Queued: w.Queued, Duration: item.Duration, Parts: item.Parts, Pools: item.Pools, Application: item.Application, Parameters: item.Parameters,
			Script: item.Script, SetUp: item.SetUp, Directory: item.Directory, LeastWorkers: item.LeastWorkers, UserData: item.UserData, IfPreempted: item.IfPreempted,
		}
		for _, fault := range r.resolve() {
			detail, _ := errors.AsType[*huma.ErrorDetail](fault)
			faults.add(fmt.Sprintf("bookings[%d].%s", i, strings.TrimPrefix(detail.Location, "body.")), detail.Message)
		}
		w.read.Items = append(w.read.Items, models.WorkflowItem{Name: item.Name, Runs: item.Runs, After: item.After, AfterAny: item.AfterAny})
		w.read.Requests = append(w.read.Requests, r.read)
	}
	return faults
}

type workflowOffer struct {
	Start    *time.Time  `json:"start" doc:"Null, like the end, for a queued workflow."`
	End      *time.Time  `json:"end"`
	Cost     string      `json:"cost"`
	Bookings []itemOffer `json:"bookings" nullable:"false"`
}

type itemOffer struct {
	Name string  `json:"name"`
	Runs []offer `json:"runs" nullable:"false"`
}

func (a API) findWorkflowOffer(ctx context.Context, actor models.Actor, in *struct{ Body workflowRequest }) (*answer[workflowOffer], error) {
	req := in.Body.read
	found, err := a.Workflows.QuoteWorkflow(ctx, actor, req)
	return reply(found, refusedWorkflow(err), func(found *models.WorkflowOffer) workflowOffer {
		answer := workflowOffer{Cost: found.Cost.String()}
		if !req.Queued {
			answer.Start, answer.End = instant(found.Start), instant(found.End)
		}
		for i, item := range req.Items {
			answer.Bookings = append(answer.Bookings, itemOffer{item.Name, each(found.Offers[i], slotOf)})
		}
		return answer
	})
}

// refusedWorkflow gives no requests, since an alternative is only a later deadline.
func refusedWorkflow(err error) error {
	if refusal, ok := errors.AsType[*models.Refusal](err); ok {
		return refusedChange(refusal)
	}
	return err
}

type workflowAnswer struct {
	ID       string               `json:"id"`
	Name     string               `json:"name"`
	Window   *window              `json:"window,omitempty"`
	States   map[models.State]int `json:"states" doc:"How many of its bookings are in each state."`
	Over     bool                 `json:"over"`
	Cost     string               `json:"cost,omitempty"     doc:"Given, like the bookings, when one workflow is read."`
	Bookings []itemAnswer         `json:"bookings,omitempty" nullable:"false"`
	URL      string               `json:"url" doc:"The workflow's page."`

	// sequence is the sum of its bookings'.
	sequence int
}

type itemAnswer struct {
	Name      string          `json:"name"`
	After     []string        `json:"after,omitempty"     nullable:"false"`
	AfterAny  []string        `json:"after_any,omitempty" nullable:"false"`
	Succeeded bool            `json:"succeeded" doc:"Every run is done, and none was cut off."`
	Runs      []bookingAnswer `json:"runs" nullable:"false" doc:"One booking, or those of a sweep."`
}

func (a API) workflowOf(w *models.Workflow) workflowAnswer {
	answer := workflowAnswer{
		ID: w.ID.String(), Name: w.Name, Window: windowOf(w.Window), States: w.States, Over: w.Over(), URL: a.PublicURL + "/workflows/" + w.ID.String(),
	}
	if w.Bookings == nil {
		return answer
	}
	answer.Cost = w.Cost().String()
	for i := range w.Bookings {
		answer.sequence += w.Bookings[i].Sequence
	}
	for i, item := range w.Items {
		runs := w.BookingsOf(i)
		answer.Bookings = append(answer.Bookings, itemAnswer{item.Name, item.After, item.AfterAny, models.AllSucceeded(runs), each(runs, a.bookingOf)})
	}
	return answer
}

type createWorkflowInput struct {
	Key  string `header:"Idempotency-Key" doc:"Makes a retry safe: a repeat gives the first workflow. Up to 255 bytes."`
	Body workflowRequest
}

type createWorkflowOutput struct {
	Location string `header:"Location"`
	Body     workflowAnswer
}

func (a API) createWorkflow(ctx context.Context, actor models.Actor, in *createWorkflowInput) (*createWorkflowOutput, error) {
	w, err := a.Workflows.BookWorkflow(ctx, actor, in.Body.read, in.Key)
	if err != nil {
		return nil, refusedWorkflow(err)
	}
	return &createWorkflowOutput{a.PublicURL + prefix + "/workflows/" + w.ID.String(), a.workflowOf(w)}, nil
}

type workflowList struct {
	Items []workflowAnswer `json:"items" nullable:"false"`
	Next  string           `json:"next"  doc:"The cursor of the next page; empty on the last."`
}

type listWorkflowsInput struct {
	Cursor string `query:"cursor" pattern:"^[0-9]{1,18}$" patternDescription:"the previous page's next"`
}

func (a API) listWorkflows(ctx context.Context, actor models.Actor, in *listWorkflowsInput) (*answer[workflowList], error) {
	page, next, err := a.Workflows.Workflows(ctx, actor, id(in.Cursor))
	return reply(page, err, func(page []models.Workflow) workflowList { return workflowList{each(page, a.workflowOf), textOf(next)} })
}

func (a API) getWorkflow(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[workflowAnswer], error) {
	w, err := a.Workflows.Workflow(ctx, actor, id(in.ID))
	return reply(w, err, a.workflowOf)
}

func (a API) cancelWorkflow(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[workflowAnswer], error) {
	w, err := a.Workflows.CancelWorkflow(ctx, actor, id(in.ID))
	return reply(w, err, a.workflowOf)
}
