package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/berth-portal/berth/handlers/api/wire"
)

type workflowsCommands struct {
	List   listWorkflowsCommand  `cmd:"" default:"withargs" help:"List the latest."`
	Book   bookWorkflowCommand   `cmd:"" help:"Book or queue one from a file, all or nothing."`
	Show   showWorkflowCommand   `cmd:"" help:"Show one, with its bookings."`
	Cancel cancelWorkflowCommand `cmd:"" help:"Cancel all of one that is not over."`
}

type listWorkflowsCommand struct{ common }

func (c *listWorkflowsCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error { return showItems(ctx, s, "/workflows", s.showWorkflows) })
}

func (s *session) showWorkflows(workflows []wire.WorkflowAnswer) {
	rows := [][]string{{"ID", "NAME", "BOOKINGS"}}
	var bookings []wire.BookingAnswer
	for _, w := range workflows {
		var states []string
		for _, state := range slices.Sorted(maps.Keys(w.States)) {
			states = append(states, fmt.Sprint(w.States[state], " ", state))
		}
		rows = append(rows, []string{w.ID, w.Name, strings.Join(states, ", ")})
		for _, item := range w.Bookings {
			bookings = append(bookings, item.Runs...)
		}
	}
	s.out.table(rows)
	if bookings != nil {
		s.out.line("")
		s.tabulate(bookings)
	}
}

type bookWorkflowCommand struct {
	File      string `arg:"" predictor:"file" help:"The API's request for a workflow, in YAML or JSON."`
	LatestEnd string `placeholder:"TIME" help:"In place of the file's timing: be over by then."`
	Earliest  string `placeholder:"TIME" help:"With --latest-end. Default: now."`
	Key       string `placeholder:"TEXT" help:"The same command with the same key books only once. Default: a new one."`
	DryRun    bool   `help:"Only say when it would run, and its cost."`
	common
}

func (c *bookWorkflowCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		asked, err := c.read(s)
		if err != nil {
			return err
		}
		if !c.DryRun {
			return showOne(ctx, s, call{method: http.MethodPost, path: "/workflows", body: asked, key: cmp.Or(c.Key, rand.Text())}, s.showWorkflows)
		}
		return showOne(ctx, s, call{method: http.MethodPost, path: "/workflows/offers", body: asked}, func(offers []wire.WorkflowOffer) {
			var f facts
			f.add("When", s.span(wire.OrZero(offers[0].Start), wire.OrZero(offers[0].End)))
			f.add("Cost", s.amount(offers[0].Cost))
			s.out.table(f)
		})
	})
}

func (c *bookWorkflowCommand) read(s *session) (map[string]any, error) {
	asked, err := s.readWorkflow(c.File)
	if err != nil {
		return nil, err
	}
	earliest, latestEnd, err := s.readSpan(flag{"--earliest", c.Earliest}, flag{"--latest-end", c.LatestEnd})
	if c.LatestEnd != "" {
		asked["window"], asked["queued"] = wire.Window{Earliest: cmp.Or(earliest, s.now), LatestEnd: latestEnd}, false
	} else if c.Earliest != "" {
		err = fail(exitInvalid, "--earliest: give a --latest-end too")
	}
	return asked, err
}

type workflowArgument struct {
	ID int `arg:"" predictor:"workflows" help:"The workflow's id."`
	common
}

func (c *workflowArgument) callAndShow(ctx context.Context, method string) error {
	return c.run(ctx, func(s *session) error {
		return showOne(ctx, s, call{method: method, path: fmt.Sprint("/workflows/", c.ID)}, s.showWorkflows)
	})
}

type showWorkflowCommand struct{ workflowArgument }

func (c *showWorkflowCommand) Run(ctx context.Context) error {
	return c.callAndShow(ctx, http.MethodGet)
}

type cancelWorkflowCommand struct{ workflowArgument }

func (c *cancelWorkflowCommand) Run(ctx context.Context) error {
	return c.callAndShow(ctx, http.MethodDelete)
}
