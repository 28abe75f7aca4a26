package api

import (
	"cmp"
	"context"
	"fmt"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

func (a API) mountQuotas(r router) {
	const quota = "/communities/{name}/quotas/{who}"
	route(r, "GET /communities/{name}/quotas", "list-quotas", "List the quotas that are set in a community", a.listQuotas)
	route(r, "GET "+quota, "get-quota", "Read a quota, with the bookings that are over it", a.getQuota)
	route(r, "PUT "+quota, "put-quota", "Replace a quota. It cancels nothing", a.putQuota)
	route(r, "DELETE "+quota, "remove-quota", "Lift all of a quota's limits", a.removeQuota, noContent)
	route(r, "POST /communities/{name}/caps", "cap-members", "Give some members the same limit on credits, and keep their other limits", a.capMembers)
	route(r, "GET /contracts/{name}/users", "get-contract-users", "Read who may book with a contract", a.getContractUsers)
	route(r, "PUT /contracts/{name}/users", "put-contract-users", "Keep a contract to some members, or open it to all", a.putContractUsers)
	route(r, "GET /approvals", "list-approvals", "List the bookings that wait for your approval, the most urgent first", a.listApprovals)
	route(r, "POST /bookings/{id}/approval", "decide-booking", "Approve or decline a pending booking", a.decideBooking)
}

func quotaOf(d *display.QuotaDetail) wire.Quota {
	quota := wire.QuotaOf(&d.Quota, d.Member)
	quota.Over = wire.Each(d.Over, func(b *models.Booking) string { return b.ID.String() })
	return quota
}

func (a API) listQuotas(ctx context.Context, actor models.Actor, in *communityInput) (*answer[wire.List[wire.Quota]], error) {
	quotas, err := a.Usage.Quotas(ctx, actor, in.Name)
	return replyList(quotas, err, quotaOf)
}

type quotaInput struct {
	Name string `path:"name"`
	Who  string `path:"who" doc:"community, default, or a member's address."`
}

// whose gives a quota with no limits, at the level that a path names.
func (a API) whose(ctx context.Context, actor models.Actor, community, who string) (models.Quota, error) {
	if level := models.QuotaLevel(who); level == models.CommunityQuota || level == models.DefaultQuota {
		return models.Quota{Level: level}, nil
	}
	member, err := a.Access.Member(ctx, actor, community, who)
	if err != nil {
		return models.Quota{}, err
	}
	return models.Quota{Level: models.MemberQuota, PersonID: member.ID}, nil
}

func (a API) getQuota(ctx context.Context, actor models.Actor, in *quotaInput) (*answer[wire.Quota], error) {
	q, err := a.whose(ctx, actor, in.Name, in.Who)
	if err != nil {
		return nil, err
	}
	detail, err := a.Usage.Quota(ctx, actor, in.Name, q.Level, q.PersonID)
	return reply(detail, err, quotaOf)
}

type putQuotaInput struct {
	Name string `path:"name"`
	Who  string `path:"who" doc:"community, default, or a member's address."`
	RequestBody[wire.Limits, models.Quota]
}

func (a API) putQuota(ctx context.Context, actor models.Actor, in *putQuotaInput) (*answer[wire.Quota], error) {
	q, err := a.whose(ctx, actor, in.Name, in.Who)
	if err != nil {
		return nil, err
	}
	q.Limits, q.Expires = in.model.Limits, in.model.Expires
	if err := a.Usage.SetQuota(ctx, actor, in.Name, q); err != nil {
		return nil, err
	}
	return a.getQuota(ctx, actor, &quotaInput{in.Name, in.Who})
}

func (a API) removeQuota(ctx context.Context, actor models.Actor, in *quotaInput) (*struct{}, error) {
	q, err := a.whose(ctx, actor, in.Name, in.Who)
	if err != nil {
		return nil, err
	}
	return new(struct{}), a.Usage.SetQuota(ctx, actor, in.Name, q)
}

// membersNamed finds some by their addresses or numbers.
func (a API) membersNamed(ctx context.Context, actor models.Actor, community string, named []string) (ids []models.ID, _ error) {
	detail, err := a.Access.Detail(ctx, actor, community)
	if err != nil {
		return nil, err
	}
	if err := actor.Allow(actor.Administers(detail.ID)); err != nil {
		return nil, err
	}
	known := map[string]models.ID{}
	for _, member := range detail.Members {
		known[cmp.Or(member.Email, member.ID.String())] = member.ID
	}
	var invalid models.Invalid
	for i, who := range named {
		email, _ := models.ParseEmail(who)
		if ids = append(ids, known[cmp.Or(email, who)]); ids[i] == 0 {
			invalid.Add(fmt.Sprintf("members[%d]", i), "%.100q is no member of %s; check the address, or invite them first", who, community)
		}
	}
	return ids, invalid.Err()
}

type capsInput struct {
	Name string `path:"name"`
	RequestBody[wire.Caps, models.Limits]
}

func (a API) capMembers(ctx context.Context, actor models.Actor, in *capsInput) (*answer[wire.Capped], error) {
	people, err := a.membersNamed(ctx, actor, in.Name, in.Body.Members)
	if err != nil {
		return nil, err
	}
	report, err := a.Usage.CapMembers(ctx, actor, in.Name, people, in.model.Credits, in.model.Period)
	return reply(&report, err, wire.CappedOf)
}

type contractUsers struct {
	Restricted bool     `json:"restricted" doc:"Only the admins and the members below may use it."`
	Members    []string `json:"members" required:"false" nullable:"false"`
}

func (a API) getContractUsers(ctx context.Context, actor models.Actor, in *contractInput) (*answer[contractUsers], error) {
	contract, err := a.Contracts.Get(ctx, actor, in.Name)
	if err != nil {
		return nil, err
	}
	users, err := a.Usage.Users(ctx, actor, contract)
	return reply(contract, err, func(c *models.Contract) contractUsers {
		return contractUsers{c.Restricted, wire.Each(users, func(m *models.Member) string { return wire.MemberOf(m).Email })}
	})
}

type contractUsersInput struct {
	Name string `path:"name"`
	Body contractUsers
}

func (a API) putContractUsers(ctx context.Context, actor models.Actor, in *contractUsersInput) (*answer[contractUsers], error) {
	detail, err := a.Contracts.Detail(ctx, actor, in.Name)
	if err != nil {
		return nil, err
	}
	people, err := a.membersNamed(ctx, actor, detail.Community.Name, in.Body.Members)
	if err != nil {
		return nil, err
	}
	if err := a.Usage.Restrict(ctx, actor, detail.Community.Name, in.Name, in.Body.Restricted, people); err != nil {
		return nil, err
	}
	return a.getContractUsers(ctx, actor, &contractInput{in.Name})
}

func (a API) listApprovals(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[wire.BookingAnswer]], error) {
	pending, err := a.Bookings.Awaiting(ctx, actor)
	return replyList(pending, err, a.bookingOf)
}

type decisionInput struct {
	ID   string `path:"id"`
	Body wire.Decision
}

// decideBooking answers for the booking as it is now. With If-Match, that is as the caller read it.
func (a API) decideBooking(ctx context.Context, actor models.Actor, in *decisionInput) (*answer[wire.BookingAnswer], error) {
	b, err := a.Bookings.Get(ctx, actor, id(in.ID))
	switch {
	case err != nil:
	case in.Body.Approve:
		b, err = a.Bookings.Approve(ctx, actor, b.ID, b.Sequence)
	default:
		b, err = a.Bookings.Decline(ctx, actor, b.ID, in.Body.Reason)
	}
	return reply(b, err, a.bookingOf)
}
