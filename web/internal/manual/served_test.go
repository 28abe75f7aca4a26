package manual_test

import (
	"html"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/berth-portal/berth/docs"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/views"
	"github.com/berth-portal/berth/web/internal/apptest"
)

var address = regexp.MustCompile(`(?:href|src)="([^":]*)"`)

// reader reads the manual as the portal serves it, without signing in.
type reader struct {
	*testing.T
	portal *apptest.Running
	pages  map[string]string
}

func newReader(t *testing.T) reader {
	return reader{t, apptest.Start(t, apptest.Options{NoWorkers: true}), map[string]string{}}
}

// follow gives the page that a link leads to, and whether it has not been read before.
func (r reader) follow(from string, link *url.URL) (page string, isNew bool) {
	page, known := r.pages[link.Path]
	if !known {
		answer := httptest.NewRecorder()
		r.portal.Routes.ServeHTTP(answer, httptest.NewRequestWithContext(r.Context(), http.MethodGet, r.portal.Address+link.Path, nil))
		if answer.Code != http.StatusOK {
			r.Errorf("%s: %s gives %d", from, link, answer.Code)
		}
		page = answer.Body.String()
		r.pages[link.Path] = page
	}
	if link.Fragment != "" && !strings.Contains(page, ` id="`+link.Fragment+`"`) {
		r.Errorf("%s: %s has no such section", from, link)
	}
	return page, !known
}

func (r reader) readOn(from string, link *url.URL) {
	if page, isNew := r.follow(from, link); isNew && strings.HasPrefix(link.Path, views.ManualPath) {
		for _, match := range address.FindAllStringSubmatch(page, -1) {
			r.readOn(link.Path, must.Get(link.Parse(html.UnescapeString(match[1]))))
		}
	}
}

func TestThePortalServesAllOfTheManualWithNoBrokenLink(t *testing.T) {
	r := newReader(t)
	r.readOn("the footer", &url.URL{Path: views.ManualPath})
	must.OK(t, fs.WalkDir(docs.Files, ".", func(name string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() && name != "README.md" && r.pages[views.ManualPath+name] == "" {
			t.Errorf("no link leads to %s", name)
		}
		return err
	}))
}

func TestEveryPagesHelpLeadsToItsSection(t *testing.T) {
	r := newReader(t)
	for _, route := range r.portal.Routes.Routes() {
		r.follow(route.Path, must.Get(url.Parse(views.HelpAddress(route.Path))))
	}
	for page, want := range map[string]string{
		"/bookings/7/sharing": "researchers/booking.md#shared-bookings", "/book": "researchers/booking.md#making-a-booking", "/": "",
	} {
		if got := views.HelpAddress(page); got != views.ManualPath+want {
			t.Errorf("the help of %s is %s, want %s", page, got, want)
		}
	}
}
