package handlers_test

import (
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/workers/reservations"
	"github.com/berth-portal/berth/scheduler/workers/survey"
)

// console is the inventory's pages on real services, used by one person at a time.
type console struct {
	*schedulertest.World
	t      *testing.T
	pages  handlers.InventoryPages
	server *echo.Echo
	actor  models.Actor
}

func inventoryPages(w *schedulertest.World) handlers.InventoryPages {
	pages := handlers.InventoryPages{
		Instruments: w.Instruments(), Agenda: agenda.New(w.Store, w.Calendar),
		Sites: w.Sites(), Pools: w.Pools(), Communities: w.Communities(), Maintenance: maintenance.New(w.Store, w.Calendar), Bookings: booking.New(w.Store, w.Calendar),
	}
	pages.Survey = &survey.Service{Store: w.Store, Calendar: w.Calendar, Sites: pages.Sites, Every: 15}
	pages.Reservations = &reservations.Service{Store: w.Store, Calendar: w.Calendar}
	return pages
}

func newConsole(t *testing.T) *console {
	w := schedulertest.New(t, schedulertest.Federation)
	c := &console{World: w, t: t, actor: w.Actor("operator@example.org"), pages: inventoryPages(w)}
	var err error
	c.server, err = handlers.NewServer(handlers.Config{
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})), Now: w.Calendar.Now,
		Identify: func(next echo.HandlerFunc) echo.HandlerFunc { return next },
	})
	if err != nil {
		t.Fatal(err)
	}
	c.pages.Mount(c.server)
	return c
}

// shown is an answer, with the message that a redirect carries as its text.
type shown struct {
	t              *testing.T
	status         int
	text, location string
}

func (c *console) send(method, path, body string) shown {
	r := httptest.NewRequestWithContext(auth.WithActor(c.t.Context(), c.actor), method, path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	recorder := httptest.NewRecorder()
	c.server.ServeHTTP(recorder, r)
	flash, _ := url.QueryUnescape(recorder.Header().Get("Set-Cookie"))
	return shown{c.t, recorder.Code, flash + recorder.Body.String(), recorder.Header().Get("Location")}
}

func (c *console) get(path string) shown { return c.send(http.MethodGet, path, "") }

func (c *console) post(path, body string) shown { return c.send(http.MethodPost, path, body) }

// want checks the status, and that each text is there or, after a "!", is not.
func (s shown) want(status int, texts ...string) shown {
	s.t.Helper()
	_, page, found := strings.Cut(html.UnescapeString(s.text), "<main")
	if !found {
		page = s.text
	}
	if s.status != status {
		s.t.Fatalf("status %d, want %d:\n%s", s.status, status, page)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(page, text) == absent {
			s.t.Errorf("%q: want it absent: %t, in:\n%s", text, absent, page)
		}
	}
	return s
}

// wantWrong checks that exactly these fields came back with a message.
func (s shown) wantWrong(fields string) shown {
	s.t.Helper()
	var wrong []string
	for _, match := range regexp.MustCompile(`id="([^"]+)-help" class="error"`).FindAllStringSubmatch(s.text, -1) {
		wrong = append(wrong, match[1])
	}
	if got := strings.Join(wrong, " "); got != fields {
		s.t.Errorf("messages at %q, want %q", got, fields)
	}
	return s.want(http.StatusUnprocessableEntity)
}

// book has a member book tomorrow from 08:00 to 10:00.
func (c *console) book(name string, pools map[string]int, parts ...models.Part) *models.Booking {
	c.t.Helper()
	request := models.Request{Name: name, Start: c.Calendar.Now().Add(models.Day), Duration: 2 * models.Hour, Parts: parts, Pools: pools}
	b, err := c.pages.Bookings.Book(c.t.Context(), c.Actor("member@example.org"), request, "")
	if err != nil {
		c.t.Fatal(err)
	}
	return b
}

func (c *console) version() int64 {
	version, err := c.Store.Stamp(c.t.Context())
	if err != nil {
		c.t.Fatal(err)
	}
	return version.Version
}

func (c *console) wantNoBreach() {
	c.t.Helper()
	rows, err := c.Store.AllRows(c.t.Context())
	if breaches := audit.Check(rows, c.Calendar.Now()).Breaches; err != nil || breaches != nil {
		c.t.Errorf("audit: %v, %v", breaches, err)
	}
}

const tomorrowMorning = "&start=2027-03-02T07:00&end=2027-03-02T12:00&reason=Firmware"

func TestEveryInventoryRouteAnswersEachRole(t *testing.T) {
	const everyone, north, operators = 1, 5, 6 // the first of the roles below that may
	roles := []string{"", "nobody", "member", "lead", "south-operator", "north-operator", "operator"}
	c := newConsole(t)
	c.Apply("sites: [{name: south, operators: south-operator@example.org}]\npools: [{name: laser, kind: instrument, site: north, size: 1}]")
	c.post("/maintenance/new", "site=north&hosts=n01"+tomorrowMorning).want(http.StatusSeeOther)

	for _, r := range []struct {
		route, path string
		least       int
		// form is sent to the route, which is then also one to GET unless it is an action.
		form string
	}{
		{"/sites", "/sites", everyone, ""},
		{"/sites/:name", "/sites/north", everyone, ""},
		{"/sites/:name/news", "/sites/north/news?seen=old", everyone, ""},
		{"/pools", "/pools", everyone, ""},
		{"/pools/:name", "/pools/solver", everyone, ""},
		{"/maintenance", "/maintenance", everyone, ""},
		{"/maintenance/:id", "/maintenance/1", everyone, ""},
		{"/maintenance/new", "/maintenance/new?site=north" + tomorrowMorning, north, "hosts=n02"},
		{"/maintenance/new", "/maintenance/new?pool=solver" + tomorrowMorning, operators, "amount=1"},
		{"/operate/sites/new", "/operate/sites/new", operators, "name=east"},
		{"/sites/:name/edit", "/sites/north/edit", north, "boot_time=1m"},
		{"/sites/:name/hosts/add", "/sites/north/hosts/add", north, "names=x1&cores=1&memory=1GiB"},
		{"/sites/:name/hosts/edit", "/sites/north/hosts/edit", north, "names=x1&cores=2&memory=1GiB"},
		{"/sites/:name/hosts/remove", "/sites/north/hosts/remove", north, "names=x1"},
		{"/pools/:name/edit", "/pools/laser/edit", north, "kind=instrument&site=north&size=2"},
		{"/pools/:name/edit", "/pools/solver/edit", operators, "kind=licence&site=north&size=10"},
		{"/pools/:name/remove", "/pools/laser/remove", north, "-"},
		{"/operate/pools/new", "/operate/pools/new", north, "name=link&kind=link&site=north&size=2"},
		{"/operate/communities", "/operate/communities", operators, ""},
		{"/operate/communities/new", "/operate/communities/new", operators, "name=optics"},
		{"/operate/communities/:name/edit", "/operate/communities/physics/edit", operators, "contact=Ask"},
		{"/maintenance/:id/remove", "/maintenance/1/remove", north, "-"},
	} {
		for rank, role := range roles {
			allowed, refusal := rank >= r.least, http.StatusForbidden
			c.actor = (models.Actor{})
			if role == "" {
				refusal = http.StatusSeeOther
			} else {
				c.actor = c.Actor(role + "@example.org")
			}
			check := func(method string, success int) {
				before := c.version()
				got := c.send(method, r.path, r.form)
				// Any site's operator may open the form for a new pool, which offers only their own sites.
				allowed := allowed || method == http.MethodGet && r.route == "/operate/pools/new" && role == "south-operator"
				wrote, signIn := c.version() != before, strings.HasPrefix(got.location, "/sign-in")
				if allowed && (got.status != success || signIn || wrote != (method == http.MethodPost)) || !allowed && (got.status != refusal || wrote || signIn != (role == "")) {
					t.Errorf("%s %s as %q: %d %s, wrote: %t; want allowed: %t", method, r.path, role, got.status, got.location, wrote, allowed)
				}
			}
			if r.route != "/maintenance/:id/remove" && (rank <= r.least || r.route != "/pools/:name/remove") {
				check(http.MethodGet, http.StatusOK)
			}
			// A change can be made only once, so the least role that may is the one to make it.
			if r.form != "" && rank <= r.least {
				check(http.MethodPost, http.StatusSeeOther)
			}
		}
	}
}

func TestAddressesThatNameNothingAreNotFound(t *testing.T) {
	c := newConsole(t)
	for _, path := range []string{
		"/sites/west", "/sites/%00/edit", "/pools/%FF", "/pools/none/remove", "/maintenance/7", "/maintenance/x",
		"/operate/communities/%00/edit",
	} {
		c.get(path).want(http.StatusNotFound)
	}
	c.post("/maintenance/7/remove", "").want(http.StatusNotFound)
}
