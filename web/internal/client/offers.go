package client

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

func sitesOf(o wire.Offer) string {
	sites := make([]string, len(o.Parts))
	for i, p := range o.Parts {
		sites[i] = p.Site
	}
	return strings.Join(slices.Compact(sites), ", ")
}

// remarksOn says what taking the offer would mean, beyond its time and cost.
func remarksOn(o wire.Offer) string {
	var remarks []string
	if o.Differs != "" {
		remarks = append(remarks, o.Differs)
	}
	if len(o.Approvals) > 0 {
		remarks = append(remarks, "needs approval from "+strings.Join(o.Approvals, " and "))
	}
	if o.Displaces != nil {
		remarks = append(remarks, "preempts "+models.Count(o.Displaces.Bookings, "booking"))
	}
	if o.Postpones > 0 {
		remarks = append(remarks, "moves "+models.Count(o.Postpones, "flexible booking")+" later")
	}
	return strings.Join(append(remarks, o.Warnings...), "; ")
}

type offersCommand struct {
	Request requestFlags `embed:""`
	common
}

func (c *offersCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		r, err := c.Request.read(s)
		if err != nil {
			return err
		}
		r.Inputs = nil // They are sent only by booking, and change no offer.
		var found wire.OfferList
		answer, err := s.call(ctx, call{method: http.MethodPost, path: "/offers", body: r}, &found)
		if err != nil {
			return c.Request.explain(s, err)
		}
		s.print(answer, func() { c.list(s, found.Offers) })
		if len(found.Offers) == 0 {
			return fail(exitRefused, "nothing fits; berth book with the same flags says what is short")
		}
		return nil
	})
}

func (c *offersCommand) list(s *session, offers []wire.Offer) {
	if len(offers) == 0 {
		return
	}
	rows := [][]string{{"WHEN", strings.ToUpper(s.unit), "SITES", ""}}
	for _, o := range offers {
		rows = append(rows, []string{s.span(o.Start, o.End), o.Cost, cmp.Or(sitesOf(o), "-"), remarksOn(o)})
	}
	s.out.table(rows)
	if first := offers[0]; len(first.Occurrences) > 0 {
		s.out.line("")
		s.out.table(s.occurrenceRows(first.Occurrences))
	}
	if first := offers[0].Request; first != nil {
		s.notes.suggest(suggestion{"To book the first", c.Request.commandFor(s, first)})
	}
}

func (s *session) occurrenceRows(occurrences []wire.Occurrence) [][]string {
	rows := [][]string{{"ID", "WHEN", strings.ToUpper(s.unit), ""}}
	for _, o := range occurrences {
		rows = append(rows, []string{cmp.Or(o.ID, "-"), s.span(o.Start, o.End), o.Cost, s.localise(strings.TrimSpace(o.Clash + " " + o.Note))})
	}
	return rows
}
