package handlers_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/scheduler/inventory/images"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/links"
	"github.com/berth-portal/berth/scheduler/features/queues"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/views"
)

// researchPortal is the home, booking and calendar pages on the real services.
// Its clock starts on Monday 1 March 2027, at 09:00 in Berlin.
type researchPortal struct {
	*schedulertest.World
	t        *testing.T
	server   *echo.Echo
	bookings *booking.Service
	queues   *queues.Service
}

func newResearchPortal(t *testing.T, federation string, tries ...views.Suggestion) *researchPortal {
	w := schedulertest.New(t, federation)
	p := &researchPortal{World: w, t: t, bookings: booking.New(w.Store, w.Calendar)}
	p.server = bareServer(t, handlers.Config{Now: w.Calendar.Now})
	handlers.Once{Receipts: guard.NewReceipts(w.Store, w.Clock), Log: slog.Default()}.Mount(p.server)
	reader, terms := agenda.New(w.Store, w.Calendar), contracts.New(w.Store, w.Calendar)
	handlers.HomePage{Blocks: p.Blocks(), Instruments: p.Instruments(), Bookings: p.bookings, Contracts: terms, Agenda: reader, Suggestions: tries}.Mount(p.server)
	p.queues = queues.New(p.Store, p.Calendar, p.Waitlist())
	handlers.BookingPages{
		Bookings: p.bookings, Contracts: terms, Agenda: reader, Queues: p.queues, Links: links.New(p.Store, p.Calendar, p.Clock, links.Network{}),
		Workflows: p.Workflows(), Waitlist: p.Waitlist(), Sharing: p.Sharing(), Sessions: p.Sessions(), Blocks: p.Blocks(), Instruments: p.Instruments(),
		Images: images.New(w.Store, w.Calendar, w.Clock, w.Disks),
	}.Mount(p.server)
	handlers.CalendarPage{Agenda: reader, Queues: p.queues}.Mount(p.server)
	return p
}

// bareServer has the middleware and a sign-in page. It trusts pagetest to say who is asking.
func bareServer(t *testing.T, config handlers.Config) *echo.Echo {
	config.Identify = func(next echo.HandlerFunc) echo.HandlerFunc { return next }
	if config.Log == nil {
		config.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	}
	if config.Now == nil {
		config.Now = func() models.Time { return 0 }
	}
	e, err := handlers.NewServer(config)
	if err != nil {
		t.Fatal(err)
	}
	e.GET("/sign-in", func(c echo.Context) error { return c.NoContent(http.StatusUnauthorized) })
	return e
}

// as gives the browser of someone in Berlin, or for "" of a stranger.
func (p *researchPortal) as(name string) *pagetest.Browser {
	var actor models.Actor
	if name != "" {
		actor = p.Actor(name + "@example.org")
		actor.TimeZone = "Europe/Berlin"
	}
	return pagetest.New(p.t, p.server, actor)
}

// book takes the first slot that a link to the form offers.
func (p *researchPortal) book(name, query string) *pagetest.Page {
	p.t.Helper()
	return p.as(name).Get("/book?"+query).Expect(http.StatusOK).Press("Book").Expect(http.StatusOK, "Booked for")
}

func (p *researchPortal) all() []models.Booking {
	p.t.Helper()
	all, _, err := p.bookings.List(p.t.Context(), models.System(), models.BookingFilter{})
	if err != nil {
		p.t.Fatal(err)
	}
	return all
}

func (p *researchPortal) shownOn(page *pagetest.Page) *models.Booking {
	p.t.Helper()
	id, _ := models.ParseID(strings.TrimPrefix(page.URL.Path, "/bookings/"))
	b, err := p.bookings.Get(p.t.Context(), models.System(), id)
	if err != nil {
		p.t.Fatal(err)
	}
	return b
}

// advance takes a booking through states as the runner would, and then lets time pass.
func (p *researchPortal) advance(id models.ID, by time.Duration, states ...models.State) {
	p.t.Helper()
	ctx := p.t.Context()
	err := p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, id)
		for _, state := range states {
			if err == nil {
				err = record.Move(ctx, tx, models.System(), b, lifecycle.Move{To: state})
			}
		}
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
	p.Clock.Advance(by)
}
