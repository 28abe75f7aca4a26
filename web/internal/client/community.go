package client

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

// inCommunity is the flags of a command that is about one community.
type inCommunity struct {
	Community string `placeholder:"NAME" predictor:"communities" help:"Default: the one that you administer, or else are in."`
	common
}

// run runs a command with the community's path in the API.
func (c inCommunity) run(ctx context.Context, command func(s *session, path string) error) error {
	return c.common.run(ctx, func(s *session) error {
		name := cmp.Or(c.Community, onlyCommunity(s.roles, string(models.RoleAdmin)), onlyCommunity(s.roles, ""))
		if name == "" {
			return fail(exitInvalid, "--community: name one, since you have several or none")
		}
		return command(s, "/communities/"+url.PathEscape(name))
	})
}

// onlyCommunity names the one in which someone has a role, or any role, if there is just one.
func onlyCommunity(roles []wire.Role, role string) string {
	names := map[string]bool{}
	for _, r := range roles {
		if r.Community != "" && (role == "" || r.Role == role) {
			names[r.Community] = true
		}
	}
	if len(names) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(names))[0]
}

type membersCommands struct {
	List   listMembersCommand  `cmd:"" default:"withargs" help:"List them."`
	Set    setMemberCommand    `cmd:"" help:"Invite someone, or change their role."`
	Remove removeMemberCommand `cmd:"" help:"Remove one. Their bookings stay."`
}

type listMembersCommand struct{ inCommunity }

func (c *listMembersCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session, path string) error { return showItems(ctx, s, path+"/members", s.showMembers) })
}

func (s *session) showMembers(members []wire.Member) {
	rows := [][]string{{"EMAIL", "NAME", "ROLE", "FROM", "ENDS"}}
	for _, m := range members {
		rows = append(rows, []string{m.Email, m.Name, string(m.Role), strings.Join(m.Sources, ", "), s.showIfAny(m.Ends)})
	}
	s.out.table(rows)
}

type setMemberCommand struct {
	Email string `arg:"" help:"Their address."`
	Role  string `arg:"" optional:"" default:"member" enum:"member,admin" help:"member or admin. Default: ${default}."`
	inCommunity
}

func (c *setMemberCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session, path string) error {
		asked := call{method: http.MethodPut, path: path + "/members/" + url.PathEscape(c.Email), body: wire.Membership{Role: models.Role(c.Role)}}
		return showOne(ctx, s, asked, s.showMembers)
	})
}

type removeMemberCommand struct {
	Email string `arg:"" help:"Their address."`
	inCommunity
}

func (c *removeMemberCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session, path string) error {
		return s.remove(ctx, path+"/members/"+url.PathEscape(c.Email), c.Email+" is removed.")
	})
}
