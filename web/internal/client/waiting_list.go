package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/berth-portal/berth/handlers/api/wire"
)

type waitingCommands struct {
	List  listWaitsCommand `cmd:"" default:"withargs" help:"List your entries."`
	Join  joinCommand      `cmd:"" help:"Wait for what does not fit now. It takes the flags of book."`
	Book  bookWaitCommand  `cmd:"" help:"Book an entry that is free."`
	Leave leaveCommand     `cmd:"" help:"Withdraw an entry."`
}

type listWaitsCommand struct{ common }

func (c *listWaitsCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error { return showItems(ctx, s, "/waiting-list", s.showWaits) })
}

func (s *session) showWaits(waits []wire.WaitAnswer) {
	rows := [][]string{{"ID", "STATE", "NAME", "START", "EXPIRES", "BOOKING"}}
	for _, w := range waits {
		asked := wire.OrZero(w.Request)
		rows = append(rows, []string{w.ID, w.State, asked.Name, s.showIfAny(asked.Start), s.show(w.Expires), w.Booking})
	}
	s.out.table(rows)
}

type joinCommand struct {
	Request   requestFlags `embed:""`
	Automatic bool         `help:"Book it when it fits. Otherwise you get a notice."`
	common
}

func (c *joinCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		if c.Request.Inputs != nil {
			return fail(exitInvalid, "--input: files are sent only by berth book; leave it out")
		}
		r, err := c.Request.read(s)
		if err != nil {
			return err
		}
		return showOne(ctx, s, call{method: http.MethodPost, path: "/waiting-list", body: wire.WaitRequest{Request: *r, Automatic: c.Automatic}, once: true}, s.showWaits)
	})
}

type waitArgument struct {
	ID int `arg:"" predictor:"waiting-list" help:"The entry's id."`
	common
}

type bookWaitCommand struct{ waitArgument }

func (c *bookWaitCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		return s.callAndDescribe(ctx, call{method: http.MethodPost, path: fmt.Sprint("/waiting-list/", c.ID, "/booking"), once: true})
	})
}

type leaveCommand struct{ waitArgument }

func (c *leaveCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		return showOne(ctx, s, call{method: http.MethodDelete, path: fmt.Sprint("/waiting-list/", c.ID)}, s.showWaits)
	})
}
