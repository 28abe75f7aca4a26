package client

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type usageCommand struct {
	Month string `placeholder:"YYYY-MM" help:"Default: the present one, in UTC."`
	To    string `placeholder:"YYYY-MM" help:"The last of several months."`
	inCommunity
}

func (c *usageCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session, path string) error {
		var usage wire.Usage
		answer, err := s.call(ctx, call{method: http.MethodGet, path: path + "/usage?" + url.Values{"month": {c.Month}, "to": {c.To}}.Encode()}, &usage)
		if err != nil {
			return err
		}
		s.print(answer, func() {
			rows := [][]string{{"MEMBER", "SPENT", "BOOKED", "CAP"}}
			for _, m := range usage.Items {
				limit := ""
				if m.Cap != nil {
					limit = *m.Cap + " a " + m.Period
				}
				rows = append(rows, []string{m.Email, m.Used, m.Committed, limit})
			}
			s.out.table(append(rows, []string{"all", usage.Used, usage.Committed}))
			rows = [][]string{{"SITE", "SPENT", "BOOKED"}}
			for _, site := range usage.Sites {
				rows = append(rows, []string{cmp.Or(site.Site, "the federation"), site.Total, site.Committed})
			}
			if len(usage.Sites) > 0 {
				s.out.line("")
				s.out.table(rows)
			}
			s.notes.line("In %s, from %s to %s.", s.unit, usage.From, usage.To)
		})
		return nil
	})
}

type statementCommand struct {
	Contract string `arg:"" predictor:"contracts" help:"The contract's name."`
	Month    string `arg:"" optional:"" help:"Such as 2027-03. Default: the present one, in UTC."`
	Lines    bool   `help:"List every line, and not only each member's total."`
	common
}

func (c *statementCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		path := "/contracts/" + url.PathEscape(c.Contract) + "/statements/" + url.PathEscape(cmp.Or(c.Month, models.MonthOf(models.TimeOf(s.now)).String()))
		var statement wire.Statement
		if _, err := s.call(ctx, call{method: http.MethodGet, path: path}, &statement); err != nil {
			return err
		}
		for (c.Lines || c.JSON) && statement.Next != "" {
			var more wire.Statement
			if _, err := s.call(ctx, call{method: http.MethodGet, path: path + "?cursor=" + url.QueryEscape(statement.Next)}, &more); err != nil {
				return err
			}
			statement.Lines, statement.Next = append(statement.Lines, more.Lines...), more.Next
		}
		body, _ := json.Marshal(statement) // It was JSON a moment ago.
		s.print(&answer{body: body}, func() { s.showStatement(&statement, c.Lines) })
		return nil
	})
}

func (s *session) showStatement(statement *wire.Statement, lines bool) {
	unit := strings.ToUpper(s.unit)
	if lines {
		rows := [][]string{{"RECORDED", "BOOKING", "NAME", "OWNER", "KIND", "FOR", unit}}
		for _, l := range statement.Lines {
			rows = append(rows, []string{s.show(l.Recorded), l.Booking, l.Name, l.Owner, l.Kind, cmp.Or(l.Pool, l.Site), l.Credits})
		}
		s.out.table(rows)
		s.out.line("")
	}
	rows := [][]string{{"MEMBER", unit}}
	for _, m := range statement.Members {
		rows = append(rows, []string{m.Email, m.Total})
	}
	s.out.table(append(rows, []string{"all", statement.Total}))
	if statement.Unfinished > 0 {
		s.notes.line("It leaves out what has not ended: %s with time in %s.", models.Count(statement.Unfinished, "booking"), statement.Month)
	}
}
