package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type quotasCommands struct {
	List   listQuotasCommand  `cmd:"" default:"withargs" help:"List those that are set."`
	Set    setQuotaCommand    `cmd:"" help:"Replace the limits on the community, on each member, or on one."`
	Cap    capCommand         `cmd:"" help:"Give several members the same limit on credits, and keep their other limits."`
	Remove removeQuotaCommand `cmd:"" help:"Lift a quota."`
}

type listQuotasCommand struct{ inCommunity }

func (c *listQuotasCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session, path string) error { return showItems(ctx, s, path+"/quotas", s.showQuotas) })
}

func (s *session) showQuotas(quotas []wire.Quota) {
	rows := [][]string{{"WHO", "LIMITS", "EXPIRES", "SET BY"}}
	for _, q := range quotas {
		var limits []string
		for _, limit := range flagsOf(q.Limits) {
			limits = append(limits, limit.name+" "+limit.value)
		}
		rows = append(rows, []string{q.Who, strings.Join(limits, ", "), s.showIfAny(q.Expires), q.SetBy})
		if len(q.Over) > 0 {
			s.notes.line("These bookings are over the limits for %s, and stay: %s.", q.Who, strings.Join(q.Over, ", "))
		}
	}
	s.out.table(rows)
}

type setQuotaCommand struct {
	Who     string      `arg:"" help:"community, default, or a member's address."`
	Limits  wire.Limits `embed:""`
	Expires string      `placeholder:"TIME" help:"When a member's own quota ends."`
	inCommunity
}

func (c *setQuotaCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session, path string) error {
		limits := c.Limits
		if flagsOf(limits) == nil {
			return fail(exitInvalid, "give a limit, such as --credits 500; berth quotas remove lifts them all")
		}
		for name, length := range map[string]*string{"longest": limits.Longest, "ahead": limits.Ahead, "approve-within": limits.ApproveWithin} {
			if length == nil {
				continue
			}
			read, err := readLength(fmt.Sprint("--", name), *length)
			if err != nil {
				return err
			}
			*length = read.String()
		}
		expires, err := s.readTime("--expires", c.Expires, time.Time{})
		if err != nil {
			return err
		}
		limits.Expires = wire.OrNil(expires)
		return showOne(ctx, s, call{method: http.MethodPut, path: path + "/quotas/" + url.PathEscape(c.Who), body: limits}, s.showQuotas)
	})
}

type capCommand struct {
	Credits string   `arg:"" help:"The most in each period, or default."`
	Members []string `arg:"" name:"email" help:"The members' addresses."`
	Period  string   `enum:"day,week,month,quarter,year" default:"month" help:"day, week, month, quarter or year."`
	inCommunity
}

func (c *capCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session, path string) error {
		caps := wire.Caps{Members: c.Members, Period: models.Period(c.Period)}
		if c.Credits != "default" {
			caps.Credits = &c.Credits
		}
		var capped wire.Capped
		answer, err := s.call(ctx, call{method: http.MethodPost, path: path + "/caps", body: caps}, &capped)
		if err == nil {
			s.print(answer, func() {
				s.out.line("%s.", capped.Done)
				if len(capped.Over) > 0 {
					s.notes.line("These bookings are over their limits, and stay: %s.", strings.Join(capped.Over, ", "))
				}
			})
		}
		return err
	})
}

type removeQuotaCommand struct {
	Who string `arg:"" help:"community, default, or a member's address."`
	inCommunity
}

func (c *removeQuotaCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session, path string) error {
		return s.remove(ctx, path+"/quotas/"+url.PathEscape(c.Who), "The quota for "+c.Who+" is lifted.")
	})
}

type approvalsCommands struct {
	List    listApprovalsCommand `cmd:"" default:"withargs" help:"List what waits for you."`
	Approve approveCommand       `cmd:"" help:"Approve a booking."`
	Decline declineCommand       `cmd:"" help:"Decline a booking, which cancels it."`
}

type listApprovalsCommand struct{ common }

func (c *listApprovalsCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		return showItems(ctx, s, "/approvals", func(pending []wire.BookingAnswer) {
			rows := [][]string{{"ID", "DECIDE BY", "OWNER", "NAME", "WHAT", strings.ToUpper(s.unit)}}
			for _, b := range pending {
				rows = append(rows, []string{b.ID, s.showIfAny(b.DecideBy), b.Owner, b.Name, summary(&b), b.Cost})
			}
			s.out.table(rows)
		})
	})
}

type approveCommand struct {
	bookingArgument
	common
}

func (c *approveCommand) Run(ctx context.Context) error {
	return c.decide(ctx, c.bookingArgument, wire.Decision{Approve: true})
}

type declineCommand struct {
	bookingArgument
	Reason string `placeholder:"TEXT" help:"Its owner is told this."`
	common
}

func (c *declineCommand) Run(ctx context.Context) error {
	return c.decide(ctx, c.bookingArgument, wire.Decision{Reason: c.Reason})
}

func (c common) decide(ctx context.Context, booking bookingArgument, decision wire.Decision) error {
	return c.onBooking(ctx, booking, func(s *session, path string) error {
		return s.callAndDescribe(ctx, call{method: http.MethodPost, path: path + "/approval", body: decision, once: true})
	})
}
