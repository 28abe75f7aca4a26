package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type moveCommand struct {
	bookingArgument
	Start       string `arg:"" help:"The new start, such as \"tomorrow 09:00\"."`
	Duration    string `placeholder:"LENGTH" help:"Default: as it is."`
	MaxCost     string `placeholder:"CREDITS" help:"Refuse if it would then cost more."`
	Scope       string `enum:"one,following,all" default:"one" help:"In a series, which to move: one, following or all."`
	SkipClashes bool   `help:"Leave those of a series as they are for which it does not fit."`
	Reason      string `placeholder:"TEXT" help:"Its owner is told this. A site's operator must give one."`
	DryRun      bool   `help:"Print the time and the price that it would have, and change nothing."`
	common
}

func (c *moveCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		start, err := s.readTime("the start", c.Start, time.Time{})
		if err != nil {
			return err
		}
		change := wire.Change{Start: &start, MaxCost: wire.OrNil(c.MaxCost), Scope: models.Reach(c.Scope), SkipClashes: c.SkipClashes, Reason: c.Reason}
		if c.Duration != "" {
			length, err := readLength("--duration", c.Duration)
			if err != nil {
				return err
			}
			change.Duration = new(length.String())
		}
		if c.DryRun {
			err = s.previewChange(ctx, path, change)
		} else {
			err = s.callAndDescribe(ctx, call{method: http.MethodPatch, path: path, body: change})
		}
		if refused, ok := errors.AsType[*failure](err); ok && refused.code == exitRefused {
			c.explain(s, refused)
		}
		return err
	})
}

func (s *session) previewChange(ctx context.Context, path string, change wire.Change) error {
	var b wire.BookingAnswer
	answer, err := s.call(ctx, call{method: http.MethodPatch, path: path + "?dry_run=true", body: change}, &b)
	if err == nil {
		s.print(answer, func() {
			s.out.line("Booking %s would be %s, for %s in all. Nothing was changed.", b.ID, s.span(b.WouldBe.Start, b.WouldBe.End), s.amount(b.WouldBe.Cost))
		})
	}
	return err
}

func (c *moveCommand) explain(s *session, refused *failure) {
	if s.listClashes(refused); c.Scope != "one" {
		return
	}
	for _, o := range refused.problem.Alternatives {
		flags := []flag{{"duration", models.Seconds(o.End.Unix() - o.Start.Unix()).String()}, {"max-cost", o.Cost}}
		if c.Reason != "" {
			flags = append(flags, flag{"reason", c.Reason})
		}
		what := fmt.Sprintf("%s, for %s in all", s.span(o.Start, o.End), s.amount(o.Cost))
		refused.instead = append(refused.instead, suggestion{what, s.commandLine("move "+quote(c.ID)+" "+quote(s.typed(o.Start)), flags)})
	}
}

type renameCommand struct {
	bookingArgument
	Name  string `arg:"" help:"The new name."`
	Scope string `enum:"one,following,all" default:"one" help:"In a series, which to rename: one, following or all."`
	common
}

func (c *renameCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		return s.callAndDescribe(ctx, call{method: http.MethodPatch, path: path, body: wire.Change{Name: &c.Name, Scope: models.Reach(c.Scope)}})
	})
}

type resizeCommand struct {
	bookingArgument
	Workers int `arg:"" help:"How many it should have."`
	common
}

func (c *resizeCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		return s.callAndDescribe(ctx, call{method: http.MethodPut, path: path + "/workers", body: map[string]int{"total": c.Workers}})
	})
}

type shareCommand struct {
	bookingArgument
	CoOwners    *string `placeholder:"EMAIL,..." xor:"a" help:"Members who may change it. This replaces the list, and an empty one clears it."`
	Attendees   *string `placeholder:"EMAIL,..." xor:"b" help:"Anyone, to be invited. Likewise."`
	Description *string `placeholder:"TEXT" xor:"c"`
	MeetingURL  *string `placeholder:"URL" xor:"d"`
	HandOver    string  `placeholder:"EMAIL" xor:"a,b,c,d" help:"Ask a member to take it over. To accept, give your own address."`
	Scope       string  `enum:"one,following,all" default:"all" help:"In a series: one, following or all. Default: ${default}."`
	common
}

func (c *shareCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		if c.HandOver != "" {
			return s.callAndDescribe(ctx, call{method: http.MethodPut, path: path + "/owner", body: map[string]string{"to": c.HandOver, "scope": c.Scope}})
		}
		change := wire.SharingChange{Description: c.Description, MeetingURL: c.MeetingURL, CoOwners: addresses(c.CoOwners), Attendees: addresses(c.Attendees)}
		if change == (wire.SharingChange{}) {
			return fail(exitInvalid, "say what to share: --co-owners, --attendees, --description, --meeting-url or --hand-over")
		}
		change.Scope = models.Reach(c.Scope)
		return s.callAndDescribe(ctx, call{method: http.MethodPatch, path: path + "/sharing", body: change})
	})
}

func addresses(list *string) *[]string {
	if list == nil {
		return nil
	}
	return new(append([]string{}, strings.Fields(strings.ReplaceAll(*list, ",", " "))...))
}
