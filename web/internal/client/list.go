package client

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

const notOver = "pending,queued,confirmed,starting,active,ending"

type listCommand struct {
	Mine  bool     `help:"Only your own."`
	All   bool     `xor:"states" help:"Also those that are over."`
	State []string `xor:"states" placeholder:"STATE" help:"Only those in these states, such as active or failed."`
	From  string   `placeholder:"TIME" help:"Only those that end after this."`
	Until string   `placeholder:"TIME" help:"Only those that start before this."`
	Limit int      `default:"1000" placeholder:"N" help:"The most to list, of the first made. Default: ${default}."`
	common
}

// page keeps its bookings as the portal wrote them, for --json.
type page struct {
	Items []json.RawMessage `json:"items"`
	Next  string            `json:"next"`
}

func (c *listCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		all, err := c.fetch(ctx, s)
		if err != nil {
			return err
		}
		var list wire.BookingList
		body, _ := json.Marshal(all) // Its parts were JSON a moment ago.
		if err := json.Unmarshal(body, &list); err != nil {
			return err
		}
		s.print(&answer{body: body}, func() { s.tabulate(list.Items) })
		if all.Next != "" {
			s.notes.line("There are more than these %d: raise --limit, or narrow the list.", len(all.Items))
		}
		return nil
	})
}

func (c *listCommand) query(s *session) (url.Values, error) {
	query := url.Values{"mine": {strconv.FormatBool(c.Mine)}}
	if !c.All {
		query.Set("state", cmp.Or(strings.Join(c.State, ","), notOver))
	}
	from, until, err := s.readSpan(flag{"--from", c.From}, flag{"--until", c.Until})
	if err != nil {
		return nil, err
	}
	for name, t := range map[string]time.Time{"from": from, "until": until} {
		if !t.IsZero() {
			query.Set(name, t.UTC().Format(time.RFC3339))
		}
	}
	return query, nil
}

func (c *listCommand) fetch(ctx context.Context, s *session) (*page, error) {
	query, err := c.query(s)
	if err != nil {
		return nil, err
	}
	all := &page{Items: []json.RawMessage{}}
	for {
		var next page
		query.Set("limit", strconv.Itoa(min(c.Limit-len(all.Items), models.MaxPage)))
		if _, err := s.call(ctx, call{method: http.MethodGet, path: "/bookings?" + query.Encode()}, &next); err != nil {
			return nil, err
		}
		all.Items, all.Next = append(all.Items, next.Items...), next.Next
		if next.Next == "" || len(next.Items) == 0 || len(all.Items) >= c.Limit {
			return all, nil
		}
		query.Set("cursor", next.Next)
	}
}

// tabulate puts the soonest first, and those without a start last.
func (s *session) tabulate(bookings []wire.BookingAnswer) {
	if len(bookings) == 0 {
		s.notes.line("No bookings. berth offers finds slots.")
		return
	}
	startOf := func(b wire.BookingAnswer) time.Time { return cmp.Or(wire.OrZero(b.Start), models.Forever.UTC()) }
	slices.SortStableFunc(bookings, func(a, b wire.BookingAnswer) int { return startOf(a).Compare(startOf(b)) })
	rows := [][]string{{"ID", "STATE", "START", "LENGTH", "OWNER", "NAME", "WHAT"}}
	for _, b := range bookings {
		start := "-"
		if b.Start != nil {
			start = s.show(*b.Start)
		}
		rows = append(rows, []string{b.ID, string(b.State), start, b.Duration, b.Owner, b.Name, summary(&b)})
	}
	s.out.table(rows)
}
