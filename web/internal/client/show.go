package client

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

// bookingArgument is the id that a command is about.
type bookingArgument struct {
	ID string `arg:"" predictor:"bookings" help:"The booking's id."`
}

// onBooking runs a command with the booking's path in the API.
func (c common) onBooking(ctx context.Context, arg bookingArgument, command func(s *session, path string) error) error {
	id, err := models.ParseBookingNumber(arg.ID)
	if err != nil {
		return newSession(c).report(ctx, fail(exitInvalid, "%s", err))
	}
	return c.run(ctx, func(s *session) error { return command(s, "/bookings/"+id.String()) })
}

// callAndDescribe is for a call that answers with a booking.
func (s *session) callAndDescribe(ctx context.Context, c call) error {
	var b wire.BookingAnswer
	answer, err := s.call(ctx, c, &b)
	if err == nil {
		s.print(answer, func() { s.describe(&b) })
	}
	return err
}

type showCommand struct {
	bookingArgument
	History bool `xor:"what" help:"Show what has happened to it instead."`
	Output  bool `xor:"what" help:"Show the end of what its processes have printed instead."`
	common
}

func (c *showCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		switch {
		case c.History:
			return showItems(ctx, s, path+"/events", s.showHistory)
		case c.Output:
			return showItems(ctx, s, path+"/processes", s.showOutput)
		}
		return s.callAndDescribe(ctx, call{method: http.MethodGet, path: path})
	})
}

func showItems[T any](ctx context.Context, s *session, path string, show func([]T)) error {
	var list wire.List[T]
	answer, err := s.call(ctx, call{method: http.MethodGet, path: path}, &list)
	if err == nil {
		s.print(answer, func() { show(list.Items) })
	}
	return err
}

// showOne is for a call that answers with one of the things that a list has.
func showOne[T any](ctx context.Context, s *session, c call, show func([]T)) error {
	var item T
	answer, err := s.call(ctx, c, &item)
	if err == nil {
		s.print(answer, func() { show([]T{item}) })
	}
	return err
}

// remove is for a deletion that answers with nothing.
func (s *session) remove(ctx context.Context, path, done string) error {
	_, err := s.call(ctx, call{method: http.MethodDelete, path: path, once: true}, nil)
	if err == nil {
		s.notes.line("%s", done)
	}
	return err
}

func (s *session) showIfAny(t *time.Time) string {
	if t == nil {
		return ""
	}
	return s.show(*t)
}

func (s *session) showHistory(events []wire.Event) {
	rows := [][]string{{"WHEN", "WHO", "WHAT"}}
	for _, e := range events {
		rows = append(rows, []string{s.show(e.At), e.Who, s.localise(e.What)})
	}
	s.out.table(rows)
}

func (s *session) showOutput(processes []wire.Process) {
	if len(processes) == 0 {
		s.notes.line("It has no processes.")
	}
	for _, p := range processes {
		state := "stopped"
		if p.Running {
			state = "running"
		} else if p.ExitCode != nil {
			state = fmt.Sprint("exit code ", *p.ExitCode)
		}
		s.notes.line("Rank %d on %s, %s", p.Rank, p.Host, strings.TrimSuffix(state+": "+p.Trouble, ": "))
		s.out.text(p.Output)
	}
}
