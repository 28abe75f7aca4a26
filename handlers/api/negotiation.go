package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
)

func (a API) mountNegotiation(r router) {
	route(r, "GET /proposals", "list-proposals", "List the terms that await an answer from either side", a.listProposals)
	route(r, "POST /proposals", "request-contract", "Ask for a new contract or a renewal or, as an operator, offer one", a.requestContract, created)
	route(r, "GET /contracts/{name}/versions", "list-versions", "List the versions of a contract or of a request for one, the latest first", a.listVersions)
	route(r, "POST /contracts/{name}/versions", "propose-version", "Amend a contract, or counter or revise what is proposed", a.proposeVersion, created)
	route(r, "POST /contracts/{name}/versions/{number}/answer", "answer-version", "Accept proposed terms, or break off", a.answerVersion)
	route(r, "PUT /contracts/{name}/standing", "set-standing", "Suspend, resume or end a contract. It cancels nothing", a.setStanding)
	route(r, "PUT /contracts/{name}/default", "choose-default", "Have a contract pay for its community's bookings that name none", a.chooseDefault)
}

type version struct {
	Name    string    `json:"name" doc:"The contract's."`
	Number  int       `json:"number"`
	Terms   terms     `json:"terms"`
	Side    string    `json:"side" doc:"Which side made it: community or operators."`
	By      string    `json:"by"`
	At      time.Time `json:"at"`
	Note    string    `json:"note,omitempty"`
	Outcome string    `json:"outcome" enum:"proposed,accepted,countered,revised,declined,withdrawn,lapsed,imposed"`
	Answer  string    `json:"answer,omitempty" doc:"The note that came with that."`
	Over    []string  `json:"over,omitempty" nullable:"false" doc:"In the answer to an acceptance: bookings that no longer fit the terms. Those stay."`
}

func contractVersionOf(v *models.ContractVersion) version {
	return version{v.Name, v.Number, termsOf(v.Terms), string(v.Side), v.Who, v.At.UTC(), v.Note, string(v.Outcome), v.Answer, nil}
}

func (a API) listProposals(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[version]], error) {
	list, err := a.Contracts.Overview(ctx, actor)
	return replyList(list.Open, err, contractVersionOf)
}

func (a API) listVersions(ctx context.Context, actor models.Actor, in *contractInput) (*answer[wire.List[version]], error) {
	detail, err := a.Contracts.Detail(ctx, actor, in.Name)
	if err != nil {
		return nil, err
	}
	return replyList(detail.Versions, nil, contractVersionOf)
}

// latestVersion answers a change with what it has led to.
func (a API) latestVersion(ctx context.Context, actor models.Actor, name string, changing error) (*answer[version], error) {
	if invalid, is := errors.AsType[models.Invalid](changing); is {
		return nil, withinTerms(invalid)
	} else if changing != nil {
		return nil, changing
	}
	detail, err := a.Contracts.Detail(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	return reply(new(detail.Latest()), nil, contractVersionOf)
}

// Proposal is exported since huma takes the fields of no other embedded type.
type Proposal struct {
	Terms     terms  `json:"terms"`
	Note      string `json:"note,omitempty" doc:"For the other side."`
	CarryOver string `json:"carry_over,omitempty" enum:"nothing,all,up-to" doc:"For a renewal: what it gets of the budget that is left. By default nothing."`
	CarryUpTo string `json:"carry_up_to,omitempty" doc:"That amount, in credits."`
}

func (p Proposal) of(name string) contracts.Proposal {
	spec := p.Terms.spec()
	spec.Name, spec.Note = name, p.Note
	return contracts.Proposal{Spec: spec, CarryOver: cmp.Or(p.CarryOver, string(models.CarryNothing)), CarryUpTo: p.CarryUpTo}
}

type requestContractInput struct {
	Body struct {
		Name      string `json:"name" doc:"For the new contract."`
		Community string `json:"community,omitempty" doc:"Give this, or what it renews."`
		Renews    string `json:"renews,omitempty" doc:"The contract at whose end it begins."`
		Proposal
	}
}

func (a API) requestContract(ctx context.Context, actor models.Actor, in *requestContractInput) (*answer[version], error) {
	switch asked := in.Body; {
	case (asked.Community == "") == (asked.Renews == ""):
		return nil, models.InvalidField("community", "name a community, or else the contract that this renews")
	case asked.Renews != "":
		return a.latestVersion(ctx, actor, asked.Name, a.Contracts.Renew(ctx, actor, asked.Renews, asked.of(asked.Name)))
	default:
		return a.latestVersion(ctx, actor, asked.Name, a.Contracts.Request(ctx, actor, asked.Community, asked.of(asked.Name)))
	}
}

type proposeVersionInput struct {
	Name string `path:"name"`
	Body struct {
		After int `json:"after" doc:"The number of the latest version, which you have read."`
		Proposal
	}
}

func (a API) proposeVersion(ctx context.Context, actor models.Actor, in *proposeVersionInput) (*answer[version], error) {
	return a.latestVersion(ctx, actor, in.Name, a.Contracts.Propose(ctx, actor, in.Name, in.Body.After, in.Body.of(in.Name)))
}

type answerVersionInput struct {
	Name   string `path:"name"`
	Number int    `path:"number"`
	Body   struct {
		Accept bool   `json:"accept" doc:"False declines it, or withdraws it if your side began."`
		Note   string `json:"note,omitempty"`
	}
}

func (a API) answerVersion(ctx context.Context, actor models.Actor, in *answerVersionInput) (*answer[version], error) {
	if !in.Body.Accept {
		_, err := a.Contracts.Close(ctx, actor, in.Name, in.Number, in.Body.Note)
		return a.latestVersion(ctx, actor, in.Name, err)
	}
	report, err := a.Contracts.Accept(ctx, actor, in.Name, in.Number, in.Body.Note)
	accepted, err := a.latestVersion(ctx, actor, in.Name, err)
	if err != nil {
		return nil, err
	}
	for _, excess := range report.Excesses {
		accepted.Body.Over = append(accepted.Body.Over, wire.Each(excess.Bookings, func(b *models.Booking) string { return b.ID.String() })...)
	}
	return accepted, nil
}

type standingInput struct {
	Name string `path:"name"`
	Body struct {
		Standing string `json:"standing" enum:"in-force,suspended,ended" doc:"An end is for good."`
		Note     string `json:"note,omitempty"`
	}
}

func (a API) setStanding(ctx context.Context, actor models.Actor, in *standingInput) (*answer[contract], error) {
	change := a.Contracts.Resume
	switch models.Standing(in.Body.Standing) {
	case models.Suspended:
		change = a.Contracts.Suspend
	case models.Ended:
		change = a.Contracts.End
	}
	if err := change(ctx, actor, in.Name, in.Body.Note); err != nil {
		return nil, err
	}
	return a.getContract(ctx, actor, &contractInput{in.Name})
}

func (a API) chooseDefault(ctx context.Context, actor models.Actor, in *contractInput) (*answer[contract], error) {
	if err := a.Contracts.ChooseDefault(ctx, actor, in.Name); err != nil {
		return nil, err
	}
	return a.getContract(ctx, actor, in)
}

// withinTerms names the fields as a request has them.
func withinTerms(invalid models.Invalid) models.Invalid {
	for i, fault := range invalid {
		if !slices.Contains([]string{"", "name", "note", "carry_over", "carry_up_to"}, fault.Field) {
			invalid[i].Field = "terms." + fault.Field
		}
	}
	return invalid
}
