package api

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) findWorkflowOffer(ctx context.Context, actor models.Actor, in *RequestBody[wire.WorkflowRequest, models.WorkflowRequest]) (*answer[wire.WorkflowOffer], error) {
	req := in.model
	found, err := a.Workflows.QuoteWorkflow(ctx, actor, req)
	return reply(found, refusedWorkflow(err), func(found *models.WorkflowOffer) wire.WorkflowOffer {
		answer := wire.WorkflowOffer{Cost: found.Cost.String()}
		if !req.Queued {
			answer.Start, answer.End = wire.Instant(found.Start), wire.Instant(found.End)
		}
		for i, item := range req.Items {
			answer.Bookings = append(answer.Bookings, wire.ItemOffer{Name: item.Name, Runs: wire.Each(found.Offers[i], wire.OfferWithoutRequest)})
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

func (a API) workflowOf(w *models.Workflow) wire.WorkflowAnswer {
	return wire.WorkflowOf(w, a.PublicURL)
}

type createWorkflowInput struct {
	Key string `header:"Idempotency-Key" doc:"Makes a retry safe: a repeat gives the first workflow. Up to 255 bytes."`
	RequestBody[wire.WorkflowRequest, models.WorkflowRequest]
}

type createWorkflowOutput struct {
	Location string `header:"Location"`
	Body     wire.WorkflowAnswer
}

func (a API) createWorkflow(ctx context.Context, actor models.Actor, in *createWorkflowInput) (*createWorkflowOutput, error) {
	w, err := a.Workflows.BookWorkflow(ctx, actor, in.model, in.Key)
	if err != nil {
		return nil, refusedWorkflow(err)
	}
	return &createWorkflowOutput{a.PublicURL + prefix + "/workflows/" + w.ID.String(), a.workflowOf(w)}, nil
}

type listWorkflowsInput struct {
	Cursor string `query:"cursor" pattern:"^[0-9]{1,18}$" patternDescription:"the previous page's next"`
}

func (a API) listWorkflows(ctx context.Context, actor models.Actor, in *listWorkflowsInput) (*answer[wire.WorkflowList], error) {
	page, next, err := a.Workflows.Workflows(ctx, actor, id(in.Cursor))
	return reply(page, err, func(page []models.Workflow) wire.WorkflowList {
		return wire.WorkflowList{Items: wire.Each(page, a.workflowOf), Next: wire.TextOf(next)}
	})
}

func (a API) getWorkflow(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.WorkflowAnswer], error) {
	w, err := a.Workflows.Workflow(ctx, actor, id(in.ID))
	return reply(w, err, a.workflowOf)
}

type cancelWorkflowInput struct {
	ID string `path:"id"`
	DryRunQuery
}

func (a API) cancelWorkflow(ctx context.Context, actor models.Actor, in *cancelWorkflowInput) (*answer[wire.WorkflowAnswer], error) {
	if in.DryRun {
		going, err := a.Workflows.PreviewCancelWorkflow(ctx, actor, id(in.ID))
		if err != nil {
			return nil, err
		}
		unchanged, err := a.getWorkflow(ctx, actor, &bookingInput{in.ID})
		if err == nil {
			unchanged.Body.WouldCancel = wire.CancellationOf(going)
		}
		return unchanged, err
	}
	w, err := a.Workflows.CancelWorkflow(ctx, actor, id(in.ID))
	return reply(w, err, a.workflowOf)
}
