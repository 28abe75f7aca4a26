package feed_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/emersion/go-ical"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/handlers/feed"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const publicURL = "https://berth.example.org"

type portal struct {
	*schedulertest.World
	t        *testing.T
	bookings *booking.Service
	feeds    *feeds.Service
	server   *echo.Echo
	log      bytes.Buffer
}

func newPortal(t *testing.T) *portal {
	w := schedulertest.New(t, schedulertest.Federation)
	p := &portal{World: w, t: t, bookings: booking.New(w.Store, w.Calendar), feeds: feeds.New(w.Store, w.Calendar)}
	var err error
	p.server, err = handlers.NewServer(handlers.Config{
		Log: slog.New(slog.NewTextHandler(&p.log, &slog.HandlerOptions{Level: slog.LevelDebug})), Now: w.Calendar.Now,
		Identify: func(next echo.HandlerFunc) echo.HandlerFunc { return next },
	})
	must.OK(p.t, err)
	feed.Exports{Feeds: p.feeds, PublicURL: publicURL}.Mount(p.server)
	return p
}

func (p *portal) actor(name string) models.Actor { return p.Actor(name + "@example.org") }

// book takes a host at a site and a seat of the solver, for two hours from this time tomorrow.
func (p *portal) book(owner, name, site string) *models.Booking {
	p.t.Helper()
	b, err := p.bookings.Book(p.t.Context(), p.actor(owner), models.Request{
		Name: name, Start: p.Calendar.Now().Add(models.Day), Duration: 2 * models.Hour,
		Parts: []models.Part{{Site: site, Hosts: 1}}, Pools: map[string]int{"solver": 1},
	}, "")
	must.OK(p.t, err)
	return b
}

func (p *portal) follow(owner string, kind models.FeedKind, name string) *models.Feed {
	p.t.Helper()
	f, err := p.feeds.Follow(p.t.Context(), p.actor(owner), kind, name)
	must.OK(p.t, err)
	return f
}

// get sends no cookie and no Accept header.
func (p *portal) get(address string, as models.Actor, etag string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(auth.WithActor(p.t.Context(), as), http.MethodGet, address, nil)
	r.Header.Set("If-None-Match", etag)
	w := httptest.NewRecorder()
	p.server.ServeHTTP(w, r)
	return w
}

func (p *portal) fetch(f *models.Feed) *httptest.ResponseRecorder {
	return p.get(f.URL(publicURL), models.Actor{}, "")
}

// parse holds an answer to RFC 5545's form, and reads it with an independent parser.
func (p *portal) parse(w *httptest.ResponseRecorder) *ical.Calendar {
	p.t.Helper()
	if kind := w.Header().Get("Content-Type"); w.Code != http.StatusOK || kind != "text/calendar; charset=utf-8" {
		p.t.Fatalf("%d %s", w.Code, kind)
	}
	for line := range strings.Lines(w.Body.String()) {
		content, ended := strings.CutSuffix(line, "\r\n")
		if !ended || len(content) > 75 || !utf8.ValidString(content) || strings.ContainsAny(content, "\r\x1b") {
			p.t.Errorf("malformed line %q", line)
		}
	}
	calendar, err := ical.NewDecoder(bytes.NewReader(w.Body.Bytes())).Decode()
	must.OK(p.t, err)
	// Its encoder is what checks for required components and properties.
	must.OK(p.t, ical.NewEncoder(new(bytes.Buffer)).Encode(calendar))
	return calendar
}

func (p *portal) text(event ical.Event, property string) string {
	p.t.Helper()
	text, err := event.Props.Text(property)
	must.OK(p.t, err)
	return text
}

func (p *portal) hasTitles(f *models.Feed, want ...string) {
	p.t.Helper()
	var got []string
	for _, event := range p.parse(p.fetch(f)).Events() {
		got = append(got, p.text(event, ical.PropSummary))
	}
	if !slices.Equal(got, want) {
		p.t.Errorf("the feed %s has %q, want %q", f.Title(), got, want)
	}
}
