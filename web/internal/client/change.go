package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type extendCommand struct {
	bookingArgument
	By          string `arg:"" optional:"" help:"How much longer, such as 30min or 2h."`
	Until       string `placeholder:"TIME" help:"The new end, in place of a length."`
	MaxCost     string `placeholder:"CREDITS" help:"Refuse if the whole booking would then cost more."`
	Scope       string `enum:"one,following,all" default:"one" help:"In a series, which get the new length: one, following or all."`
	SkipClashes bool   `help:"Leave those of a series as they are for which it does not fit."`
	Reason      string `placeholder:"TEXT" help:"Its owner is told this. A site's operator must give one."`
	common
}

func (c *extendCommand) Validate() error {
	if (c.By == "") == (c.Until == "") {
		return errors.New("give a length, such as 30min, or --until TIME")
	}
	return nil
}

func (c *extendCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		var b wire.BookingAnswer
		if _, err := s.call(ctx, call{method: http.MethodGet, path: path}, &b); err != nil {
			return err
		}
		length, err := c.newLength(s, &b)
		if err != nil {
			return err
		}
		// The whole length is sent, so that a second try cannot add to it twice.
		change := wire.Change{Duration: new(length.String()), MaxCost: wire.OrNil(c.MaxCost), Scope: models.Reach(c.Scope), SkipClashes: c.SkipClashes, Reason: c.Reason}
		err = s.callAndDescribe(ctx, call{method: http.MethodPatch, path: path, body: change})
		if refused, ok := errors.AsType[*failure](err); ok && refused.code == exitRefused {
			c.explain(s, &b, refused)
		}
		return err
	})
}

func (c *extendCommand) newLength(s *session, b *wire.BookingAnswer) (models.Seconds, error) {
	if c.By != "" {
		more, err := readLength("the length", c.By)
		present, _ := models.ParseSeconds(b.Duration) // The portal wrote it.
		return present + more, err
	}
	end, err := s.readTime("--until", c.Until, wire.OrZero(b.End))
	switch {
	case err != nil:
		return 0, err
	case b.Start == nil:
		return 0, fail(exitInvalid, "--until: booking %s has no start yet; give a length instead", b.ID)
	case b.End != nil && end.Before(*b.End):
		return 0, fail(exitInvalid, "--until: booking %s ends later than that already, on %s", b.ID, s.show(*b.End))
	}
	return models.Seconds(end.Unix() - b.Start.Unix()), nil
}

// explain offers what still extends the booking. The portal's other alternatives would move it.
func (c *extendCommand) explain(s *session, b *wire.BookingAnswer, refused *failure) {
	command := "extend " + quote(b.ID)
	if fit := s.listClashes(refused); fit > 0 && !c.SkipClashes {
		flags := []flag{{"scope", c.Scope}, {name: "skip-clashes"}}
		if c.MaxCost != "" {
			flags = append(flags, flag{"max-cost", c.MaxCost})
		}
		if c.Until != "" {
			flags = append(flags, flag{"until", c.Until})
		} else {
			command += " " + quote(c.By)
		}
		refused.instead = []suggestion{{fmt.Sprintf("Only the %d that fit", fit), s.commandLine(command, flags)}}
	}
	if c.Scope != "one" {
		return
	}
	for _, o := range refused.problem.Alternatives {
		if o.Start.Equal(wire.OrZero(b.Start)) && o.End.After(wire.OrZero(b.End)) {
			what := fmt.Sprintf("Until %s, for %s in all", s.show(o.End), s.amount(o.Cost))
			refused.instead = append(refused.instead, suggestion{what, s.commandLine(command, []flag{{"until", s.typed(o.End)}, {"max-cost", o.Cost}})})
		}
	}
}

type cancelCommand struct {
	bookingArgument
	Scope  string `enum:"one,following,all" default:"one" help:"In a series, which to cancel: one, following or all."`
	Reason string `placeholder:"TEXT" help:"Its owner is told this. A site's operator must give one."`
	DryRun bool   `help:"Print what would go and what that would cost, and change nothing."`
	common
}

func (c *cancelCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		var b wire.BookingAnswer
		query := url.Values{"scope": {c.Scope}, "reason": {c.Reason}, "dry_run": {strconv.FormatBool(c.DryRun)}}
		answer, err := s.call(ctx, call{method: http.MethodDelete, path: path + "?" + query.Encode()}, &b)
		if err != nil {
			return err
		}
		s.print(answer, func() {
			if going := b.WouldCancel; going != nil {
				s.out.line("%s would go, for a fee of %s and a refund of %s. Nothing was changed.",
					models.Count(len(going.Bookings), "booking"), s.amount(going.Fee), s.amount(going.Refund))
				return
			}
			s.out.line("Booking %s is %s, and costs %s.", b.ID, b.State, s.amount(b.Cost))
			if len(b.Occurrences) > 0 {
				s.out.line("These of its series are cancelled:")
				s.out.table(s.occurrenceRows(b.Occurrences))
			}
			for _, other := range b.CancelledToo {
				why := "needed its success"
				if b.Block != nil {
					why = "depended on it"
				}
				s.out.line("Booking %s (%s) %s, and is cancelled too, for a fee of %s.", other.ID, other.Name, why, s.amount(other.Fee))
			}
		})
		return nil
	})
}

type checkInCommand struct {
	bookingArgument
	common
}

func (c *checkInCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		return s.callAndDescribe(ctx, call{method: http.MethodPost, path: path + "/check-in"})
	})
}
