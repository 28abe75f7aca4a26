package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func (a API) mountMembers(r router) {
	const member = "/communities/{name}/members/{email}"
	route(r, "GET /communities", "list-communities", "List the communities, and how to join each", a.listCommunities)
	route(r, "GET /communities/{name}/members", "list-members", "List a community's members", a.listMembers)
	route(r, "GET "+member, "get-member", "Read one member's role", a.getMember)
	route(r, "PUT "+member, "put-member", "Invite someone, or change their role", a.putMember, alsoAnswers[wire.Member](r, http.StatusCreated, "They have been invited"))
	route(r, "DELETE "+member, "remove-member", "Remove a member. Their bookings stay with the community", a.removeMember, noContent)
	route(r, "PUT "+member+"/end", "end-membership", "Set when a membership ends, or let it go on", a.endMembership)
}

func (a API) listCommunities(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[wire.Community]], error) {
	communities, err := a.Access.Communities(ctx, actor)
	return replyList(communities, err, wire.CommunityOf)
}

type communityInput struct {
	Name string `path:"name"`
}

func (a API) listMembers(ctx context.Context, actor models.Actor, in *communityInput) (*answer[wire.List[wire.Member]], error) {
	detail, err := a.Access.Detail(ctx, actor, in.Name)
	if err != nil {
		return nil, err
	}
	return replyList(detail.Members, nil, wire.MemberOf)
}

type memberInput struct {
	Name  string `path:"name"`
	Email string `path:"email"`
}

func (a API) getMember(ctx context.Context, actor models.Actor, in *memberInput) (*answer[wire.Member], error) {
	member, err := a.Access.Member(ctx, actor, in.Name, in.Email)
	return reply(member, err, wire.MemberOf)
}

type putMemberInput struct {
	Name  string `path:"name"`
	Email string `path:"email"`
	Body  wire.Membership
}

func (a API) putMember(ctx context.Context, actor models.Actor, in *putMemberInput) (*statusAnswer[wire.Member], error) {
	status := http.StatusOK
	member, err := a.Access.Member(ctx, actor, in.Name, in.Email)
	if errors.Is(err, models.ErrNotFound) {
		status = http.StatusCreated
		_, err = a.Access.Invite(ctx, actor, in.Name, in.Email, in.Body.Role)
	} else if err == nil {
		err = a.Access.ChangeRole(ctx, actor, in.Name, member.ID, in.Body.Role)
	}
	if err != nil {
		return nil, err
	}
	if member, err = a.Access.Member(ctx, actor, in.Name, in.Email); err != nil {
		return nil, err
	}
	return &statusAnswer[wire.Member]{status, wire.MemberOf(member)}, nil
}

func (a API) removeMember(ctx context.Context, actor models.Actor, in *memberInput) (*struct{}, error) {
	member, err := a.Access.Member(ctx, actor, in.Name, in.Email)
	if err != nil {
		return nil, err
	}
	return new(struct{}), a.Access.RemoveMember(ctx, actor, in.Name, member.ID)
}

type endMembershipInput struct {
	Name  string `path:"name"`
	Email string `path:"email"`
	Body  struct {
		Ends *time.Time `json:"ends" doc:"Null lets it go on."`
	}
}

func (a API) endMembership(ctx context.Context, actor models.Actor, in *endMembershipInput) (*answer[wire.Member], error) {
	member, err := a.Access.Member(ctx, actor, in.Name, in.Email)
	if err != nil {
		return nil, err
	}
	if err := a.Usage.EndMembership(ctx, actor, in.Name, member.ID, wire.TimeOrNone(wire.OrZero(in.Body.Ends))); err != nil {
		return nil, err
	}
	return a.getMember(ctx, actor, &memberInput{in.Name, in.Email})
}
