//go:build full

package browser_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/comparisons"
	"github.com/berth-portal/berth/scheduler/features/files"
	"github.com/berth-portal/berth/views"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/demo"
)

const (
	// glance reads a page without drawing it. Its pieces tell one that has something new to check from one that differs
	// only in its words. Its links leave out those that download a table, and changes, which may be refused.
	glance = `fetch(%q).then(async r => {
		if (!r.headers.get("Content-Type").startsWith("text/html")) return {};
		const page = new DOMParser().parseFromString(await r.text(), "text/html");
		return {
			Pieces: [...new Set([...page.querySelectorAll("body *")].map(e => e.parentElement.tagName + ">" + e.tagName + "." + e.getAttribute("class")))],
			Links: [...page.querySelectorAll("a[href]:not(.export), form:not([method=post]):not(.finder)")]
				.map(e => new URL(e.getAttribute("href") ?? e.getAttribute("action") ?? "", r.url))
				.filter(u => u.origin === location.origin && !u.pathname.endsWith("/change")).map(u => u.pathname + u.search),
		};
	})`
	faults = `axe.run({resultTypes: ["violations"]}).then(({violations}) => violations.filter(v => ["serious", "critical"].includes(v.impact))
		.map(v => v.id + ": " + v.nodes[0].html.slice(0, 200) + "\n" + v.nodes[0].failureSummary)
		.concat(document.documentElement.scrollWidth > innerWidth ? ["it scrolls sideways"] : []))`
)

// survey follows the demo's links, and has axe-core look at each kind of page.
type survey struct {
	stage
	axe string
	// checked has the routes, and the pieces of pages, that axe-core has seen.
	checked map[string]bool
}

func TestEveryPageIsAccessibleToEveryRole(t *testing.T) {
	axe, err := os.ReadFile("../../../static/node_modules/axe-core/axe.min.js")
	if err != nil {
		t.Fatalf("run make assets first: %v", err)
	}
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Fill: demo.Seed, NoWorkers: true})
	s := survey{stage{tab: openChromium(t), portal: portal}, string(axe), map[string]bool{}}
	more := unlinked(t, portal)
	s.open("/")
	s.crawl("a stranger", "/")
	for _, role := range []string{"operator", "lead", "member", "site-operator", "newcomer"} {
		s.view(1280, "light")
		s.become(role)
		s.crawl(role, append(more[role], "/")...)
	}
	for _, route := range portal.Routes.Routes() {
		if route.Method == http.MethodGet && isPage(route.Path) && !s.checked[route.Path] {
			t.Errorf("no link in the demo leads to %s", route.Path)
		}
	}
}

// unlinked are the pages that the demo has no link to, or none on the first page of its kind.
func unlinked(t *testing.T, portal *apptest.Running) map[string][]string {
	operator, err := portal.Access.Authenticate(t.Context(), models.Token, portal.Token("operator@example.org"))
	if err != nil {
		t.Fatal(err)
	}
	replay, err := portal.Comparisons.Ask(t.Context(), operator, comparisons.Request{Site: "north", Policies: models.Policies()})
	must.OK(t, err)
	must.OK(t, portal.Comparisons.Run(t.Context()))
	coming, _, err := portal.Bookings.List(t.Context(), operator, models.BookingFilter{States: []models.State{models.Confirmed}, Limit: 1})
	guest, guestErr := portal.Store.Guest(t.Context(), "customer@example.com")
	if err = cmp.Or(err, guestErr); err != nil {
		t.Fatal(err)
	}
	member := must.Get(portal.Access.Authenticate(t.Context(), models.Token, portal.Token("member@example.org")))
	request := models.Request{Start: portal.Calendar.Now().Add(60 * models.Day), Duration: models.Hour, Parts: []models.Part{{Instances: 1}}}
	request.Application = "notepad"
	notepad := must.Get(portal.Bookings.Book(t.Context(), member, request, "")).ID
	for _, place := range []files.Place{{Booking: notepad, Path: "notes.txt"}, {Site: "lab", Path: models.InputsFolder + "/data.csv"}} {
		must.Get(portal.Files.Put(t.Context(), member, place, strings.NewReader("1"), false))
	}
	link := must.Get(portal.Access.MakeLink(t.Context(), operator, "aerodynamics", portal.Calendar.Now().Add(models.Day), 1))
	const contract = "/contracts/aerodynamics-gold"
	return map[string][]string{"operator": {
		contract + "/breaches", contract + "/renew", contract + "/suspend", contract + "/resume", "/datasets/wing-scans/replicas/south/remove", views.ReplayPath(replay),
		views.BookingPath(coming[0].ID) + "/change?duration=1min", models.DeclinePath + guest.Secret,
	}, "newcomer": {link.Path(), "/join/unknown"}, "member": {
		"/pools/confocal/check-in",
		models.LinkPath(notepad, "notepad"), views.Folder{Booking: notepad}.Address(), views.BookingPath(notepad) + "/files/delete?path=notes.txt",
		views.Folder{Site: "lab", Path: models.InputsFolder}.Address(),
		"/book?what=hosts/north&count=1&duration=2h&when=at&repeat=FREQ%3DWEEKLY&times=4&start=" + time.Now().AddDate(0, 2, 0).Format("2006-01-02") + "T10:00",
	}}
}

func isPage(route string) bool {
	return !slices.ContainsFunc([]string{"/api/", "/static/", "/sign-in/", "/demo/", "/feed/", "/news", "/estimate", ":id/log", "/export", "z", ".txt", ".ico", ".ics"}, func(part string) bool {
		return strings.HasPrefix(route, part) || strings.HasSuffix(route, part)
	})
}

// kindOf gives an address's route, and that with what its query chooses between.
func (s survey) kindOf(address string) (route, kind string) {
	u, err := url.Parse(address)
	if err != nil {
		s.t.Fatal(err)
	}
	c := s.portal.Routes.NewContext(nil, nil)
	s.portal.Routes.Router().Find(http.MethodGet, u.Path, c)
	query := u.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool {
		return !slices.Contains([]string{"view", "show", "when", "duration"}, name)
	})
	if query.Has("duration") {
		query.Set("duration", "")
	}
	return c.Path(), c.Path() + "?" + query.Encode()
}

func (s survey) crawl(role string, addresses ...string) {
	seen := map[string]bool{}
	for ; len(addresses) > 0; addresses = addresses[1:] {
		route, kind := s.kindOf(addresses[0])
		if seen[kind] || !isPage(route) {
			continue
		}
		found := run(s.tab, chromedp.Evaluate[struct{ Pieces, Links []string }](fmt.Sprintf(glance, addresses[0]), chromedp.EvalAwaitPromise))
		if found.Pieces == nil {
			continue
		}
		seen[kind], addresses = true, append(addresses, found.Links...)
		known := len(s.checked)
		for _, piece := range append(found.Pieces, route) {
			s.checked[piece] = true
		}
		if len(s.checked) > known {
			s.open(addresses[0])
			s.check(role + " at " + addresses[0])
		}
	}
}

func (s survey) check(where string) {
	run(s.tab, chromedp.Evaluate[bool](s.axe+`; document.querySelectorAll("main details").forEach(d => d.open = true); true`))
	for _, way := range []struct {
		width  int64
		scheme string
	}{{360, "dark"}, {1280, "light"}} {
		s.view(way.width, way.scheme)
		for _, fault := range run(s.tab, chromedp.Evaluate[[]string](faults, chromedp.EvalAwaitPromise)) {
			s.t.Errorf("%s, %d wide and %s: %s", where, way.width, way.scheme, fault)
		}
	}
}

func (s survey) view(width int64, scheme string) {
	s.do(chromedp.EmulateViewport(width, 900), chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		return err
	}))
}
