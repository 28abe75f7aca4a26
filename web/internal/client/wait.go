package client

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

// The portal is asked often at first and after each change, and then less.
const (
	firstPoll   = 250 * time.Millisecond
	slowestPoll = 5 * time.Second
)

type waitCommand struct {
	bookingArgument
	For     models.State `enum:"confirmed,active,done" default:"active" help:"confirmed (approved, or out of the queue), active (ready to use; the default) or done."`
	Timeout string       `placeholder:"LENGTH" help:"Give up after so long. Default: never."`
	common
}

func (c *waitCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		limited := ctx
		if c.Timeout != "" {
			length, err := readLength("--timeout", c.Timeout)
			if err != nil {
				return err
			}
			var cancel context.CancelFunc
			limited, cancel = context.WithTimeout(ctx, length.Duration())
			defer cancel()
		}
		return c.poll(limited, s, path)
	})
}

// poll outlasts a portal that restarts meanwhile.
func (c *waitCommand) poll(ctx context.Context, s *session, path string) error {
	var last string
	for delay := firstPoll; ; delay = min(delay*3/2, slowestPoll) {
		var b wire.BookingAnswer
		answer, err := s.call(ctx, call{method: http.MethodGet, path: path}, &b)
		news := "Booking " + b.ID + " is " + string(b.State) + "."
		if isUnreachable(err) {
			news = "The portal does not answer. Still waiting."
		} else if err != nil {
			return err
		} else if over, err := c.judge(&b); over {
			s.print(answer, func() { s.describe(&b) })
			return err
		}
		if news != last && ctx.Err() == nil {
			s.notes.line("%s", news)
			last, delay = news, firstPoll
		}
		if !pause(ctx, delay) {
			return fail(exitTimedOut, "booking %s is not %s after %s", c.ID, c.For, c.Timeout)
		}
	}
}

// judge reports whether the wait is over, and fails it if the booking can no longer be what is waited for.
func (c *waitCommand) judge(b *wire.BookingAnswer) (over bool, err error) {
	confirmed := c.For == models.Confirmed && slices.Contains([]models.State{models.Starting, models.Active, models.Done}, b.State)
	switch {
	case b.State == c.For || confirmed:
		return true, nil
	case b.State.Final():
		return true, fail(exitEnded, "booking %s is over: %s", b.ID, strings.TrimSuffix(string(b.State)+", "+b.Reason, ", "))
	}
	return false, nil
}
