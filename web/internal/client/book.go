package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/berth-portal/berth/handlers/api/wire"
)

type bookCommand struct {
	Request requestFlags `embed:""`
	// More lets a shell's pattern follow --input.
	More  []string `arg:"" optional:"" name:"file" predictor:"file" help:"More inputs, as in --input *.csv."`
	Key   string   `placeholder:"TEXT" help:"The same command with the same key books only once. Default: a new one."`
	Quiet bool     `short:"q" help:"Print only the booking's id."`
	common
}

func (c *bookCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		if c.More != nil && c.Request.Inputs == nil {
			return fail(exitInvalid, "unexpected argument %q; give a script with --script, and its files with --input", c.More[0])
		}
		c.Request.Inputs = append(c.Request.Inputs, c.More...)
		r, err := c.Request.read(s)
		if err != nil {
			return err
		}
		if r.Start == nil && r.Window == nil && !r.Queued && !r.Urgent && r.Inside == "" {
			return fail(exitInvalid, "say when: --start now, --start TIME, --latest-end TIME, --queued or --urgent")
		}
		key := cmp.Or(c.Key, rand.Text())
		if !oneWord.MatchString(key) {
			return fail(exitInvalid, "--key: use up to 255 letters, digits and signs, without spaces")
		}
		if err := c.Request.sendInputs(ctx, s, r, key); err != nil {
			return c.Request.explain(s, err)
		}
		var b wire.BookingAnswer
		answer, err := s.call(ctx, call{method: http.MethodPost, path: "/bookings", body: r, key: key}, &b)
		if f, failed := errors.AsType[*failure](err); failed && (f.code == exitUnreachable || f.code == exitFault) {
			again := s.commandLine("book", append(c.Request.flagsFor(r, s.typed), flag{"key", key}))
			f.instead = []suggestion{{"It may have been booked. This finds out, and books only if it was not", again}}
		}
		for _, warning := range b.Warnings {
			s.notes.line("%s", warning)
		}
		switch {
		case err != nil:
			return c.Request.explain(s, err)
		case c.Quiet:
			s.out.line("%s", b.ID)
		default:
			s.print(answer, func() { s.describe(&b) })
		}
		return nil
	})
}

// explain adds to a refusal the commands that would work instead.
func (f *requestFlags) explain(s *session, err error) error {
	refused, ok := errors.AsType[*failure](err)
	if !ok || refused.code != exitRefused {
		return err
	}
	s.listClashes(refused)
	for _, o := range slices.Concat(refused.problem.Alternatives, refused.problem.Adjustments) {
		if o.Request != nil {
			what := fmt.Sprintf("%s, for %s, %s", s.span(o.Start, o.End), s.amount(o.Cost), remarksOn(o))
			refused.instead = append(refused.instead, suggestion{strings.TrimSuffix(what, ", "), f.commandFor(s, o.Request)})
		}
	}
	return err
}

// listClashes gives a refused series a line for each clash, and counts the occurrences that have none.
func (s *session) listClashes(refused *failure) (fit int) {
	var clashes []string
	for _, o := range refused.problem.Occurrences {
		if o.Clash != "" {
			clashes = append(clashes, s.show(o.Start)+": "+o.Clash)
		}
	}
	if clashes == nil {
		return 0
	}
	refused.reasons = clashes
	return len(refused.problem.Occurrences) - len(clashes)
}
