package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/cli/browser"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type openCommand struct {
	bookingArgument
	Link  string `arg:"" optional:"" help:"Such as notebook or dashboard. Default: its first."`
	Print bool   `help:"Print an address that works once, within two minutes, and open nothing."`
	common
}

func (c *openCommand) Run(ctx context.Context) error {
	return c.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		var b wire.BookingAnswer
		if _, err := s.call(ctx, call{method: http.MethodGet, path: path}, &b); err != nil {
			return err
		}
		switch {
		case b.State.Final():
			return fail(exitEnded, "booking %s is over", b.ID)
		case b.State != models.Active:
			return fail(exitRefused, "booking %s is %s; run berth wait %[1]s first", b.ID, b.State)
		case len(b.Links) == 0:
			return fail(exitRefused, "booking %s has nothing that you can open; see berth show %[1]s", b.ID)
		}
		link := url.PathEscape(cmp.Or(c.Link, b.Links[0]))
		var ticket wire.Ticket
		answer, err := s.call(ctx, call{method: http.MethodPost, path: path + "/links/" + link}, &ticket)
		if err != nil {
			return err
		}
		// Others on this machine can read a browser's arguments, so it is sent to the portal's page, and not given the ticket.
		if c.Print || c.JSON || browser.OpenURL(s.Address+path+"/open/"+link) != nil {
			s.print(answer, func() { s.out.line("%s", ticket.URL) })
		}
		return nil
	})
}
