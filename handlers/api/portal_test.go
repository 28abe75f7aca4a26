package api_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/api"
	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/features/files"
	"github.com/berth-portal/berth/scheduler/features/links"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/features/outages"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const publicURL = "http://berth.example.org"

// portal is the API on the real services, behind the real middleware.
type portal struct {
	*schedulertest.World
	t      *testing.T
	server *echo.Echo
	access *access.Service
}

func newPortal(t *testing.T, options ...func(*handlers.Config)) *portal {
	t.Helper()
	w := schedulertest.New(t, schedulertest.Federation)
	v1 := api.API{
		Workflows: w.Workflows(), Waitlist: w.Waitlist(), Sharing: w.Sharing(), Sessions: w.Sessions(), Blocks: w.Blocks(), Instruments: w.Instruments(), Maintenance: maintenance.New(w.Store, w.Calendar),
		Links: links.New(w.Store, w.Calendar, w.Clock, links.Network{}), Files: files.New(w.Store, w.Calendar, w.Clock, nil),
		Access: access.New(w.Store, w.Clock), Bookings: booking.New(w.Store, w.Calendar), Sites: w.Sites(),
		Images:    images.New(w.Store, w.Calendar, w.Clock, w.Disks),
		Datasets:  datasets.New(w.Store, w.Calendar, w.Clock, nil),
		Contracts: contracts.New(w.Store, w.Calendar), Feeds: feeds.New(w.Store, w.Calendar),
		Usage: usage.New(w.Store, w.Calendar), Outages: outages.New(w.Store, w.Calendar), Agenda: agenda.New(w.Store, w.Calendar), Now: w.Calendar.Now, Statements: statements.New(w.Store, w.Calendar),
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})), PublicURL: publicURL,
	}
	config := handlers.Config{
		Log: v1.Log, Now: w.Calendar.Now, PublicURL: publicURL, APIError: api.WriteError,
		Identify: v1.Identify(auth.New(v1.Access, auth.Provider{}, publicURL).Identify),
	}
	for _, option := range options {
		option(&config)
	}
	server, err := handlers.NewServer(config)
	if err != nil {
		t.Fatal(err)
	}
	v1.Mount(server)
	return &portal{w, t, server, v1.Access}
}

type client struct {
	*portal
	token string
}

// as gives a client with a token for name@example.org, or a stranger for "".
func (p *portal) as(name string) client {
	p.t.Helper()
	if name == "" {
		return client{portal: p}
	}
	token, err := p.access.TokenFor(p.t.Context(), models.System(), p.Actor(name+"@example.org").Email)
	if err != nil {
		p.t.Fatal(err)
	}
	return client{p, token}
}

// do sends a request such as "GET /me". Headers come as name and value in turn.
func (c client) do(route, body string, headers ...string) response {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequestWithContext(c.t.Context(), method, "/api/v1"+path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return c.send(r)
}

func (c client) send(r *http.Request) response {
	w := httptest.NewRecorder()
	c.server.ServeHTTP(w, r)
	return response{w, c.t}
}

// book gives the path of a new booking.
func (c client) book(body string) string {
	c.t.Helper()
	return "/bookings/" + c.do("POST /bookings", body).is(http.StatusCreated).text("id")
}

// hostsAt asks for hosts at south for two hours, from an hour of 22 March.
func hostsAt(hour, hosts int) string {
	return fmt.Sprintf(`{"start": "2027-03-22T%02d:00:00Z", "duration": "2h", "parts": [{"site": "south", "hosts": %d}]}`, hour, hosts)
}

type response struct {
	*httptest.ResponseRecorder
	t *testing.T
}

// is checks the status, and that an error is a whole problem document.
func (r response) is(status int) response {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("status %d, want %d: %.500s", r.Code, status, r.Body)
	}
	if status >= http.StatusBadRequest {
		if kind := r.Header().Get("Content-Type"); kind != "application/problem+json" || r.text("detail") == "" {
			r.t.Errorf("not a problem document: %s: %s", kind, r.Body)
		}
		r.has("status", strconv.Itoa(status)).has("title", strconv.Quote(http.StatusText(status)))
	}
	return r
}

// raw gives the JSON at a path such as "parts.0.hosts", or "" if there is none.
func (r response) raw(path string) string {
	value := json.RawMessage(r.Body.Bytes())
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		if i, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &array) == nil && i < len(array) {
			value = array[i]
		} else if json.Unmarshal(value, &object) == nil {
			value = object[key]
		} else {
			return ""
		}
	}
	return string(value)
}

func (r response) text(path string) (text string) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.raw(path)), &text); err != nil {
		r.t.Fatalf("%s is not a string in %.500s", path, r.Body)
	}
	return text
}

func (r response) has(path, want string) response {
	r.t.Helper()
	if got := r.raw(path); got != want {
		r.t.Errorf("%s is %s, want %s, in %.900s", path, got, want, r.Body)
	}
	return r
}
