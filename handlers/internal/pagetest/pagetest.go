// Package pagetest uses pages as a browser without scripts would: it keeps
// cookies, follows redirects and sends the forms that it finds. It is for tests only.
package pagetest

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models"
)

const origin = "http://berth.test"

// Browser is one person's.
type Browser struct {
	t      testing.TB
	server http.Handler
	actor  models.Actor
	client *http.Client
}

// New gives a browser whose requests reach the server as the actor's.
func New(t testing.TB, server http.Handler, actor models.Actor) *Browser {
	jar, _ := cookiejar.New(nil) // It fails only on options.
	b := &Browser{t: t, server: server, actor: actor}
	b.client = &http.Client{Transport: b, Jar: jar}
	return b
}

// RoundTrip implements http.RoundTripper.
func (b *Browser) RoundTrip(r *http.Request) (*http.Response, error) {
	received := httptest.NewRequestWithContext(auth.WithActor(r.Context(), b.actor), r.Method, r.URL.String(), r.Body)
	received.Header, received.ContentLength = r.Header, r.ContentLength
	recorder := httptest.NewRecorder()
	b.server.ServeHTTP(recorder, received)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

// Get opens an address. Headers are pairs of a name and a value.
func (b *Browser) Get(address string, headers ...string) *Page {
	b.t.Helper()
	return b.Send(http.MethodGet, address, "", headers...)
}

// Send makes a request whose body is an encoded form.
func (b *Browser) Send(method, address, body string, headers ...string) *Page {
	b.t.Helper()
	r, err := http.NewRequestWithContext(b.t.Context(), method, origin+address, strings.NewReader(body))
	if err != nil {
		b.t.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := b.client.Do(r)
	if err != nil {
		b.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		b.t.Fatal(err)
	}
	root, err := html.Parse(bytes.NewReader(content))
	if err != nil {
		b.t.Fatal(err)
	}
	return &Page{Status: response.StatusCode, Header: response.Header, URL: response.Request.URL, Body: string(content), root: root, browser: b}
}

// Page is where a request ended.
type Page struct {
	Status int
	Header http.Header
	URL    *url.URL
	Body   string

	root    *html.Node
	browser *Browser
}

// Text is the page's, with single spaces.
func (p *Page) Text() string { return textOf(p.root) }

// Expect fails the test unless the page has the status and says all those things.
func (p *Page) Expect(status int, texts ...string) *Page {
	p.browser.t.Helper()
	if p.Status != status {
		p.browser.t.Fatalf("%s: status %d, want %d\n%s", p.URL, p.Status, status, p.Text())
	}
	for _, text := range texts {
		if !strings.Contains(p.Text(), text) {
			p.browser.t.Fatalf("%s does not say %q\n%s", p.URL, text, p.Text())
		}
	}
	return p
}

// Lacks fails the test if the page says any of those things.
func (p *Page) Lacks(texts ...string) *Page {
	p.browser.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.Text(), text) {
			p.browser.t.Fatalf("%s says %q\n%s", p.URL, text, p.Text())
		}
	}
	return p
}

// Message gives the error, note or hint that describes a field.
func (p *Page) Message(field string) string {
	p.browser.t.Helper()
	described := attribute(p.field(field), "aria-describedby")
	return textOf(p.find("message at "+field, func(n *html.Node) bool { return described != "" && attribute(n, "id") == described }))
}

// Value gives what a field holds.
func (p *Page) Value(field string) string {
	p.browser.t.Helper()
	return valueOf(p.field(field))
}

// Follow opens the first link whose text starts so.
func (p *Page) Follow(text string) *Page {
	p.browser.t.Helper()
	link := p.find("link "+text, func(n *html.Node) bool { return n.Data == "a" && strings.HasPrefix(textOf(n), text) })
	return p.browser.Get(p.resolve(attribute(link, "href")).RequestURI())
}

func (p *Page) resolve(reference string) *url.URL {
	p.browser.t.Helper()
	address, err := p.URL.Parse(reference)
	if err != nil {
		p.browser.t.Fatal(err)
	}
	return address
}

// Press sends the form of the first button whose text starts so, after typing pairs of a field and a value.
func (p *Page) Press(text string, typed ...string) *Page {
	p.browser.t.Helper()
	return p.Fill(text, typed...)()
}

// Fill is Press, but gives what sends the form, as often as it is called.
func (p *Page) Fill(text string, typed ...string) (send func() *Page) {
	p.browser.t.Helper()
	button := p.find("button "+text, func(n *html.Node) bool { return n.Data == "button" && strings.HasPrefix(textOf(n), text) })
	form := button
	if id := attribute(button, "form"); id != "" {
		form = p.find("form "+id, func(n *html.Node) bool { return attribute(n, "id") == id })
	}
	for form.Data != "form" {
		form = form.Parent
	}
	values := valuesOf(form)
	if has(button, "name") {
		values.Set(attribute(button, "name"), valueOf(button))
	}
	for i := 0; i < len(typed); i += 2 {
		if !values.Has(typed[i]) {
			p.browser.t.Fatalf("%s: the form of %q has no field %q", p.URL, text, typed[i])
		}
		values.Set(typed[i], typed[i+1])
	}
	action := p.resolve(cmp.Or(attribute(form, "action"), p.URL.Path))
	if attribute(form, "method") == "post" {
		return func() *Page { return p.browser.Send(http.MethodPost, action.RequestURI(), values.Encode()) }
	}
	return func() *Page { return p.browser.Get(action.EscapedPath() + "?" + values.Encode()) }
}

func (p *Page) field(name string) *html.Node {
	p.browser.t.Helper()
	return p.find("field "+name, func(n *html.Node) bool { return attribute(n, "name") == name && attribute(n, "type") != "hidden" })
}

func (p *Page) find(what string, matches func(*html.Node) bool) *html.Node {
	p.browser.t.Helper()
	for n := range p.root.Descendants() {
		if n.Type == html.ElementNode && matches(n) {
			return n
		}
	}
	p.browser.t.Fatalf("%s has no %s\n%s", p.URL, what, p.Text())
	return nil
}
