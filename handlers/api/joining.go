package api

import (
	"context"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) mountJoining(r router) {
	const community = "/communities/{name}"
	route(r, "GET "+community+"/joining", "get-joining", "List a community's links, and the requests to join it that await an answer", a.getJoining)
	route(r, "POST "+community+"/links", "make-join-link", "Make a link through which people join", a.makeJoinLink, created)
	route(r, "DELETE "+community+"/links/{id}", "withdraw-join-link", "Withdraw a link. Those who joined stay", a.withdrawJoinLink, noContent)
	route(r, "POST "+community+"/requests/{id}", "answer-join-request", "Admit or decline someone who has asked to join", a.answerJoinRequest, noContent)
}

type joining struct {
	Links    []joinLink    `json:"links" nullable:"false"`
	Requests []joinRequest `json:"requests" nullable:"false"`
}

type joinLink struct {
	ID      string    `json:"id"`
	URL     string    `json:"url,omitempty" doc:"Whoever has it can join, so a read-only token is not told."`
	Expires time.Time `json:"expires"`
	Most    int       `json:"most"`
	Used    int       `json:"used"`
}

type joinRequest struct {
	ID      string    `json:"id"`
	Email   string    `json:"email"`
	Name    string    `json:"name"`
	Message string    `json:"message"`
	AskedAt time.Time `json:"asked_at"`
}

func (a API) joinLinkOf(l *models.JoinLink) joinLink {
	link := joinLink{ID: l.ID.String(), Expires: l.Expires.UTC(), Most: l.Most, Used: l.Used}
	if l.Secret != "" {
		link.URL = a.PublicURL + l.Path()
	}
	return link
}

func (a API) getJoining(ctx context.Context, actor models.Actor, in *communityInput) (*answer[joining], error) {
	links, requests, err := a.Access.Joining(ctx, actor, in.Name)
	if err != nil {
		return nil, err
	}
	return &answer[joining]{Body: joining{wire.Each(links, a.joinLinkOf), wire.Each(requests, func(r *models.JoinRequest) joinRequest {
		return joinRequest{r.PersonID.String(), r.Person.Email, r.Person.Name, r.Message, r.AskedAt.UTC()}
	})}}, nil
}

type joinLinkInput struct {
	Name string `path:"name"`
	Body struct {
		Expires time.Time `json:"expires"`
		Most    int       `json:"most" doc:"How many may join through it."`
	}
}

func (a API) makeJoinLink(ctx context.Context, actor models.Actor, in *joinLinkInput) (*answer[joinLink], error) {
	link, err := a.Access.MakeLink(ctx, actor, in.Name, wire.TimeOf(in.Body.Expires), in.Body.Most)
	return reply(link, err, a.joinLinkOf)
}

type withdrawLinkInput struct {
	Name string `path:"name"`
	ID   string `path:"id"`
}

func (a API) withdrawJoinLink(ctx context.Context, actor models.Actor, in *withdrawLinkInput) (*struct{}, error) {
	return new(struct{}), a.Access.WithdrawLink(ctx, actor, in.Name, id(in.ID))
}

type joinAnswerInput struct {
	Name string `path:"name"`
	ID   string `path:"id"`
	Body struct {
		Accept bool   `json:"accept"`
		Reason string `json:"reason,omitempty" doc:"They are told this if they are declined."`
	}
}

func (a API) answerJoinRequest(ctx context.Context, actor models.Actor, in *joinAnswerInput) (*struct{}, error) {
	return new(struct{}), a.Access.AnswerRequest(ctx, actor, in.Name, id(in.ID), in.Body.Accept, in.Body.Reason)
}
