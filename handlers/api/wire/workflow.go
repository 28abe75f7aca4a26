package wire

import (
	"fmt"
	"time"

	"github.com/berth-portal/berth/models"
)

// WorkflowRequest is models.WorkflowRequest.
type WorkflowRequest struct {
	Name      string        `json:"name,omitempty"`
	Community string        `json:"community,omitempty"`
	Contract  string        `json:"contract,omitempty"`
	Window    *Window       `json:"window,omitempty"   doc:"Books it ahead, to be over by latest_end."`
	Queued    bool          `json:"queued,omitempty"   doc:"In place of a window."`
	Bookings  []ItemRequest `json:"bookings"           maxItems:"100" nullable:"false"`
	MaxCost   *string       `json:"max_cost,omitempty" nullable:"false" doc:"Refuse if it would cost more credits than this in all."`
}

// ItemRequest is a BookingRequest without what its workflow decides.
type ItemRequest struct {
	Name     string   `json:"name"`
	Runs     int      `json:"runs,omitempty"      minimum:"1" maximum:"1000" doc:"Makes it a sweep. Each run finds its number in BERTH_RUN."`
	After    []string `json:"after,omitempty"     nullable:"false" doc:"The names of those that must succeed first."`
	AfterAny []string `json:"after_any,omitempty" nullable:"false" doc:"The names of those that must end first, in any way."`

	Duration string        `json:"duration,omitempty" example:"2h"`
	Parts    []PartRequest `json:"parts,omitempty" maxItems:"32" nullable:"false"`
	Pools    PoolAmounts   `json:"pools,omitempty"`
	Details
	IfPreempted string `json:"if_preempted,omitempty" enum:"queue,end"`
}

// WorkflowOffer says when a workflow would run, and its cost.
type WorkflowOffer struct {
	Start    *time.Time  `json:"start" doc:"Null, like the end, for a queued workflow."`
	End      *time.Time  `json:"end"`
	Cost     string      `json:"cost"`
	Bookings []ItemOffer `json:"bookings" nullable:"false"`
}

// ItemOffer has an offer for each run of one of a workflow's items.
type ItemOffer struct {
	Name string  `json:"name"`
	Runs []Offer `json:"runs" nullable:"false"`
}

// WorkflowAnswer is a workflow.
type WorkflowAnswer struct {
	ID       string               `json:"id"`
	Name     string               `json:"name"`
	Window   *Window              `json:"window,omitempty"`
	States   map[models.State]int `json:"states" doc:"How many of its bookings are in each state."`
	Over     bool                 `json:"over"`
	Cost     string               `json:"cost,omitempty"     doc:"Given, like the bookings, when one workflow is read."`
	Bookings []ItemAnswer         `json:"bookings,omitempty" nullable:"false"`
	URL      string               `json:"url" doc:"The workflow's page."`

	WouldCancel *Cancellation `json:"would_cancel,omitempty" doc:"In the answer to a dry run of a cancellation."`

	// sequence is the sum of its bookings'.
	sequence int
}

// ItemAnswer is one of a workflow's items, with its bookings.
type ItemAnswer struct {
	Name      string          `json:"name"`
	After     []string        `json:"after,omitempty"     nullable:"false"`
	AfterAny  []string        `json:"after_any,omitempty" nullable:"false"`
	Succeeded bool            `json:"succeeded" doc:"Every run is done, and none was cut off."`
	Runs      []BookingAnswer `json:"runs" nullable:"false" doc:"One booking, or those of a sweep."`
}

// WorkflowList is one page of workflows.
type WorkflowList struct {
	Items []WorkflowAnswer `json:"items" nullable:"false"`
	Next  string           `json:"next"  doc:"The cursor of the next page; empty on the last."`
}

// WorkflowOf gives a workflow, with its bookings if they were read, at a portal with some address.
func WorkflowOf(w *models.Workflow, portal string) WorkflowAnswer {
	answer := WorkflowAnswer{
		ID: w.ID.String(), Name: w.Name, Window: windowOf(w.Window), States: w.States, Over: w.Over(), URL: portal + "/workflows/" + w.ID.String(),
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
		answers := Each(runs, func(b *models.Booking) BookingAnswer { return BookingOf(b, portal) })
		answer.Bookings = append(answer.Bookings, ItemAnswer{item.Name, item.After, item.AfterAny, models.AllSucceeded(runs), answers})
	}
	return answer
}

// Version changes when any of the workflow's bookings does.
func (w WorkflowAnswer) Version() any { return []any{w.ID, w.sequence} }

// Model reads the request, and lists the fields whose text cannot be read.
func (w WorkflowRequest) Model() (models.WorkflowRequest, models.Invalid) {
	var invalid models.Invalid
	workflow := models.WorkflowRequest{
		Name: w.Name, Community: w.Community, Contract: w.Contract, Window: w.Window.model(), Queued: w.Queued,
		MaxCost: parseGiven(&invalid, "max_cost", w.MaxCost, models.ParseCredits),
	}
	for i, item := range w.Bookings {
		asked := BookingRequest{Queued: w.Queued, Duration: item.Duration, Parts: item.Parts, Pools: item.Pools, Details: item.Details, IfPreempted: item.IfPreempted}
		req, faults := asked.Model()
		for _, fault := range faults {
			invalid.Add(fmt.Sprintf("bookings[%d].%s", i, fault.Field), "%s", fault.Message)
		}
		workflow.Items = append(workflow.Items, models.WorkflowItem{Name: item.Name, Runs: item.Runs, After: item.After, AfterAny: item.AfterAny})
		workflow.Requests = append(workflow.Requests, req)
	}
	return workflow, invalid
}
