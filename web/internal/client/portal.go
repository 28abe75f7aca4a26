package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
)

const (
	// maxAnswer is far above a page of the largest bookings.
	maxAnswer = 256 << 20
	patience  = time.Minute
	tries     = 3
)

// portal is the API of the one that the user has logged in to.
type portal struct {
	login
	client *http.Client
}

func newPortal(l login) *portal {
	// A redirect would turn a POST into a GET, or take the token elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &portal{l, &http.Client{Timeout: patience, CheckRedirect: stay}}
}

type call struct {
	method, path string
	body         any
	// key makes a booking safe to ask for again.
	key string
	// once marks a call that is not safe to repeat.
	once bool
}

type answer struct {
	status int
	header http.Header
	body   []byte
	// at is by the portal's clock, which is the one that says what "now" is.
	at time.Time
}

// problem is the API's error, with its text for --json.
type problem struct {
	wire.Problem
	body []byte
}

// call decodes the answer into a value, or gives a *failure. It tries again where that may help.
func (p *portal) call(ctx context.Context, c call, into any) (*answer, error) {
	for try := 1; ; try++ {
		a, err := p.send(ctx, c)
		if err == nil && !a.unavailable() {
			return a, p.decode(a, into)
		}
		delay := time.Duration(try) * 300 * time.Millisecond
		if err == nil {
			seconds, _ := strconv.Atoi(a.header.Get("Retry-After"))
			delay, err = max(delay, time.Duration(min(seconds, 30))*time.Second), errors.New(strings.ToLower(http.StatusText(a.status)))
		}
		if try == tries || c.once && (a == nil || a.status != http.StatusTooManyRequests) || !pause(ctx, delay) {
			return nil, fail(exitUnreachable, "%s did not answer: %s", p.Address, err)
		}
	}
}

func (a *answer) unavailable() bool {
	return a.status == http.StatusTooManyRequests || a.status >= http.StatusBadGateway && a.status <= http.StatusGatewayTimeout
}

// pause reports whether it lasted its time.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

func (p *portal) request(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	r, err := http.NewRequestWithContext(ctx, method, p.Address+"/api/v1"+path, body)
	if err == nil {
		r.Header.Set("Authorization", "Bearer "+p.Token)
	}
	return r, err
}

// transfer is for a body that may take hours. The caller closes the answer's.
func (p *portal) transfer(r *http.Request) (*http.Response, error) {
	unhurried := *p.client
	unhurried.Timeout = 0
	response, err := unhurried.Do(r)
	if err != nil {
		return nil, fail(exitUnreachable, "%s did not answer: %s", p.Address, cmp.Or(errors.Unwrap(err), err))
	}
	if response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	a := &answer{status: response.StatusCode, header: response.Header}
	a.body, _ = io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // What is cut short cannot be decoded.
	err = p.decode(a, nil)
	if f, failed := errors.AsType[*failure](err); failed && a.unavailable() {
		f.code = exitUnreachable
	}
	return nil, err
}

// download is transfer, for what is only read.
func (p *portal) download(ctx context.Context, path string, header http.Header) (*http.Response, error) {
	r, err := p.request(ctx, http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(r.Header, header)
	return p.transfer(r)
}

func (p *portal) send(ctx context.Context, c call) (a *answer, err error) {
	var body []byte
	if c.body != nil {
		if body, err = json.Marshal(c.body); err != nil {
			return nil, err
		}
	}
	r, err := p.request(ctx, c.method, c.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		r.Header.Set("Idempotency-Key", c.key)
	}
	response, err := p.client.Do(r)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // Its own words only repeat the request.
	}
	defer func() { _ = response.Body.Close() }()
	a = &answer{status: response.StatusCode, header: response.Header}
	if a.at, err = http.ParseTime(response.Header.Get("Date")); err != nil {
		a.at = time.Now().Truncate(time.Second)
	}
	a.body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return a, err
}

func (p *portal) decode(a *answer, into any) error {
	refusal := &problem{body: a.body}
	switch elsewhere, _ := url.Parse(a.header.Get("Location")); {
	case a.status == http.StatusNoContent && into == nil, a.status < http.StatusMultipleChoices && json.Unmarshal(a.body, into) == nil:
		return nil
	case a.status >= http.StatusBadRequest && json.Unmarshal(a.body, refusal) == nil && refusal.Detail != "":
		return refusal.failure(a.status)
	case a.status >= http.StatusMultipleChoices && elsewhere != nil && elsewhere.Host != "":
		return fail(exitFault, "%s sends requests on to %s://%s; if that is the portal, log in there", p.Address, elsewhere.Scheme, elsewhere.Host)
	}
	return fail(exitFault, "%s does not answer as a Berth portal does (status %d); check the address", p.Address, a.status)
}

func (p *problem) failure(status int) *failure {
	f := &failure{code: exitFault, reasons: []string{p.Detail}, problem: p}
	switch status {
	case http.StatusUnauthorized:
		f.code, f.reasons = exitNotSignedIn, []string{"the token is wrong, has expired or was revoked; make another on your profile page, and run berth login"}
	case http.StatusForbidden, http.StatusNotFound:
		f.code = exitNotYours
	case http.StatusConflict:
		f.code = exitRefused
	case http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		f.code = exitInvalid
	}
	if len(p.Errors) > 0 {
		f.reasons = nil
	}
	for _, e := range p.Errors {
		f.reasons = append(f.reasons, strings.TrimPrefix(flagFor(e.Field)+": "+e.Message, ": "))
	}
	return f
}

var fieldPath = regexp.MustCompile(`^(?:parts\[(\d+)\]\.?|window\.|repeat\.)?([a-z_]*)`)

// flagFor names a field of the API as the command line does.
func flagFor(field string) string {
	if strings.HasPrefix(field, "bookings") {
		return field // It is in a workflow's file.
	}
	match := fieldPath.FindStringSubmatch(field)
	renamed := map[string]string{
		"pools": "pool", "parameters": "parameter", "labels": "label", "datasets": "dataset", "inputs": "input", "parts": "hosts",
		"rrule": "repeat", "time_zone": "zone", "window": "latest-end",
	}
	var flag string
	if match[2] != "" {
		flag = "--" + cmp.Or(renamed[match[2]], strings.ReplaceAll(match[2], "_", "-"))
	}
	if part, _ := strconv.Atoi(match[1]); part > 0 {
		return strings.TrimSpace("part " + strconv.Itoa(part+1) + " " + flag)
	}
	return flag
}
