package routes_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/views"
)

const keyField = "form_key"

// blank are the routes whose forms open with suggestions, and not with anything stored that saving could put back.
var blank = []string{
	"/add-image", "/communities/:name/links", "/images/:name/add", "/communities/:name/contracts/new", "/contracts/:name/renew", "/maintenance/new", "/outages/new",
	"/operate/replays", "/operate/sites/new", "/operate/templates/new", "/sites/:name/hosts/remove", "/waiting-list", "/workflows/new",
	// The address has the name that these change, so a stale one finds nothing.
	"/sites/:name/rename", "/pools/:name/rename", "/communities/:name/rename", "/contracts/:name/rename",
}

// identifying are the fields that say what a form edits, where its address does not.
var identifying = map[string]string{"/set-ups": "name", "/sites/:name/hosts/edit": "names"}

// shownForm is a form that posts, as a page gave it.
type shownForm struct {
	role, page, action string
	// values are what a browser would send, untouched.
	values url.Values
	// visible names the fields that can be changed. If filled, one of them is not as it would be in an empty form.
	visible []string
	filled  bool
}

func attribute(n *html.Node, name string) (string, bool) {
	i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	if i < 0 {
		return "", false
	}
	return n.Attr[i].Val, true
}

func (f *shownForm) add(field *html.Node) {
	name, named := attribute(field, "name")
	kind, _ := attribute(field, "type")
	value, _ := attribute(field, "value")
	_, checked := attribute(field, "checked")
	switch {
	case !named || field.Data == "button":
		return
	case kind == "hidden":
		f.values.Add(name, value)
		return
	case kind == "checkbox" || kind == "radio":
		value = ""
		if checked {
			value, _ = attribute(field, "value")
			value = cmp.Or(value, "on")
		}
	case field.Data == "textarea" && field.FirstChild != nil:
		value = field.FirstChild.Data
	}
	f.visible, f.filled = append(f.visible, name), f.filled || value != ""
	first := true
	for option := range field.Descendants() {
		if _, selected := attribute(option, "selected"); option.Data == "option" && (first || selected) {
			value, _ = attribute(option, "value")
			first = false
		}
	}
	if value != "" {
		f.values.Add(name, value)
	}
}

func (p *portal) formsOn(role, page, query string) (forms []shownForm) {
	for n := range must.Get(html.Parse(p.ask(role, http.MethodGet, page, query).Body)).Descendants() {
		if method, _ := attribute(n, "method"); n.Data != "form" || !strings.EqualFold(method, "post") {
			continue
		}
		action, _ := attribute(n, "action")
		f := shownForm{role: role, page: page, action: cmp.Or(must.Get(url.Parse(action)).Path, page), values: url.Values{}}
		for field := range n.Descendants() {
			f.add(field)
		}
		forms = append(forms, f)
	}
	return forms
}

func (p *portal) routeOf(action string) string {
	c := p.running.Routes.NewContext(nil, nil)
	p.running.Routes.Router().Find(http.MethodPost, action, c)
	return c.Path()
}

// everyForm gives the forms of every page, as everyone who can send one sees it.
func (p *portal) everyForm() (forms []shownForm) {
	queries := map[string]string{"/sites/:name/hosts/edit": "host=g4", "/set-ups": "edit=1", "/bookings/:id/change": "duration=2h"}
	for name, row := range readAnswers(p.t) {
		route, isRead := strings.CutPrefix(name, "GET ")
		if !isRead || strings.HasPrefix(route, "/api/") {
			continue
		}
		for _, role := range []string{"member", "lead", "operator"} {
			forms = append(forms, p.formsOn(role, p.subjects.Replace(route), cmp.Or(queries[route], row.form))...)
		}
	}
	return forms
}

func TestEveryFormHasAKeyAndSaysWhatItWasOpenedWith(t *testing.T) {
	p := newPortal(t)
	editing := map[string]shownForm{}
	for _, f := range p.everyForm() {
		route := p.routeOf(f.action)
		if f.values.Get(keyField) == "" {
			t.Errorf("the form for %s on %s has no key, so it acts each time that it is sent", route, f.page)
		}
		if f.values.Has(views.WasField) {
			editing[route] = f
		} else if f.filled && !slices.Contains(blank, route) {
			t.Errorf("the form for %s on %s opens filled in, so it needs @wasField, and Edit in its handler", route, f.page)
		}
	}
	if len(editing) < 20 {
		t.Errorf("only these forms were found to edit something: %v", slices.Sorted(maps.Keys(editing)))
	}
	for route, f := range editing {
		was := must.Get(url.ParseQuery(f.values.Get(views.WasField)))
		stale := url.Values{}
		for _, name := range slices.Concat(f.visible, slices.Collect(maps.Keys(was))) {
			stale.Set(name, "as it was")
		}
		for _, name := range f.visible {
			if was.Has(name) && !sameOnClocks(was[name], f.values[name]) {
				t.Errorf("%s: untouched, %s sends %q, which would count as a change from %q", route, name, f.values[name], was[name])
			}
		}
		for _, name := range f.visible {
			f.values.Set(name, "as typed")
		}
		if name, has := identifying[route]; has {
			stale[name], f.values[name] = was[name], was[name]
		}
		f.values.Set(views.WasField, stale.Encode())
		p.changed()
		if answer := p.ask(f.role, http.MethodPost, f.action, f.values.Encode()); answer.Code != http.StatusConflict || p.changed() {
			t.Errorf("%s answers %d to a form whose values someone else has changed; it should change nothing, and answer 409", route, answer.Code)
		}
	}
}

func sameOnClocks(stored, sent []string) bool {
	var shown []string
	for _, value := range stored {
		shown = append(shown, views.LocalValue(value, views.ViewerOf(context.Background()).Zone))
	}
	return slices.Equal(strings.Fields(strings.Join(shown, " ")), strings.Fields(strings.Join(sent, " ")))
}

func TestEveryFormActsOnce(t *testing.T) {
	p, acted := newPortal(t), 0
	for name, row := range readAnswers(t) {
		route, posts := strings.CutPrefix(name, "POST ")
		allowed := slices.IndexFunc(row.answers, func(status string) bool { return status < "400" })
		if !posts || strings.HasPrefix(route, "/api/") || allowed < 0 {
			continue
		}
		fields, multipart := strings.CutPrefix(row.form, multipartForm)
		form := strings.TrimSuffix(fmt.Sprintf("%s=%d.walk&%s", keyField, p.clock.Now().Unix(), fields), "&")
		if multipart {
			form = multipartForm + form
		}
		first := p.ask(roles[allowed], http.MethodPost, p.subjects.Replace(route), form)
		if !p.changed() {
			continue
		}
		acted++
		second := p.ask(roles[allowed], http.MethodPost, p.subjects.Replace(route), form)
		if p.changed() {
			t.Errorf("%s changes what is stored when it is sent again", route)
		}
		if second.Code != first.Code || second.Header().Get("Set-Cookie") != first.Header().Get("Set-Cookie") || second.Body.String() != first.Body.String() {
			t.Errorf("%s answers %d, and then something else, with %d", route, first.Code, second.Code)
		}
		p.restart()
	}
	if acted < 50 {
		t.Errorf("only %d forms changed anything", acted)
	}
}
