package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

func (r response) tag() string {
	r.t.Helper()
	tag := r.Header().Get("ETag")
	if !strings.HasPrefix(tag, `"`) {
		r.t.Fatalf("the ETag is %q", tag)
	}
	return tag
}

func TestIfMatchRefusesAChangeToWhatHasChanged(t *testing.T) {
	member := newPortal(t).as("member")
	path := member.book(hostsAt(8, 1))
	read := member.do("GET "+path, "").tag()
	renamed := member.do("PATCH "+path, `{"name": "First"}`, "If-Match", read).is(http.StatusOK).tag()
	if renamed == read || member.do("GET "+path, "").tag() != renamed {
		t.Errorf("the tag went from %s to %s", read, renamed)
	}
	member.do("PATCH "+path, `{"name": "Second"}`, "If-Match", read).is(http.StatusPreconditionFailed)
	member.do("PATCH "+path+"/sharing", `{"description": "Second"}`, "If-Match", read).is(http.StatusPreconditionFailed)
	member.do("DELETE "+path, "", "If-Match", read).is(http.StatusPreconditionFailed)
	member.do("GET "+path, "").has("name", `"First"`).has("state", `"confirmed"`).has("description", "")

	member.do("PATCH "+path, `{"name": "Listed"}`, "If-Match", read+", "+renamed).is(http.StatusOK)
	member.do("PATCH "+path, `{"name": "Any"}`, "If-Match", "*").is(http.StatusOK)
	member.as("other").do("DELETE "+path, "", "If-Match", read).is(http.StatusNotFound)
}

func TestOfChangesWithOneTagOnlyOneIsMade(t *testing.T) {
	member := newPortal(t).as("member")
	path := member.book(hostsAt(8, 1))
	read := member.do("GET "+path, "").tag()
	statuses := make([]int, 6)
	var sending sync.WaitGroup
	for i := range statuses {
		sending.Go(func() {
			statuses[i] = member.do("PATCH "+path, fmt.Sprintf(`{"name": "%d"}`, i), "If-Match", read).Code
		})
	}
	sending.Wait()
	slices.Sort(statuses)
	if !slices.Equal(statuses, []int{200, 412, 412, 412, 412, 412}) {
		t.Error(statuses)
	}
}

func TestDatasetsWorkflowsAndWaitsHaveTagsToo(t *testing.T) {
	p := newPortal(t)
	p.Apply(`datasets: [{name: scans, size: 1GB, replicas: [{site: south, path: /data/scans}]}]`)
	operator, member := p.as("operator"), p.as("member")
	read := operator.do("GET /datasets/scans", "").tag()
	operator.do("PUT /datasets/scans", `{"size": "1GB", "description": "First"}`, "If-Match", read).is(http.StatusOK)
	operator.do("PUT /datasets/scans", `{"size": "1GB"}`, "If-Match", read).is(http.StatusPreconditionFailed)
	operator.do("PUT /images/new", "a disk", "If-Match", "*").is(http.StatusPreconditionFailed)

	made := member.do("POST /workflows", `{"window": {"earliest": "2027-03-23T08:00:00Z", "latest_end": "2027-03-24T08:00:00Z"},
		"bookings": [{"name": "a", "duration": "1h", "parts": [{"hosts": 1}]}]}`).is(http.StatusCreated)
	path := "/workflows/" + made.text("id")
	renamed := member.do("PATCH /bookings/"+made.text("bookings.0.runs.0.id"), `{"name": "b"}`).is(http.StatusOK)
	member.do("DELETE "+path, "", "If-Match", made.tag()).is(http.StatusPreconditionFailed)
	member.do("DELETE "+path, "", "If-Match", member.do("GET "+path, "").tag()).is(http.StatusOK)

	path = "/waiting-list/" + member.do("POST /waiting-list", `{"request": `+hostsAt(8, 1)+`}`).text("id")
	member.do("DELETE "+path, "", "If-Match", renamed.tag()).is(http.StatusPreconditionFailed)
	member.do("DELETE "+path, "", "If-Match", member.do("GET "+path, "").tag()).is(http.StatusOK)
}

func TestEveryReadHasAnETagAndEveryChangeTakesIfMatch(t *testing.T) {
	p := newPortal(t)
	description := p.as("").do("GET /openapi.json", "")
	for _, r := range p.server.Routes() {
		path, ours := strings.CutPrefix(r.Path, "/api/v1")
		operation := "paths." + regexp.MustCompile(`:(\w+)`).ReplaceAllString(path, "{$1}") + "." + strings.ToLower(r.Method)
		switch {
		case !ours || path == "/openapi.json" || strings.Contains(path, "/files"):
		case r.Method == http.MethodGet && description.raw(operation+".responses.200.headers.ETag") == "":
			t.Errorf("GET %s is described without an ETag", path)
		case r.Method != http.MethodGet && strings.Contains(path, ":") && !strings.Contains(description.raw(operation+".parameters"), "If-Match"):
			t.Errorf("%s %s takes no If-Match; add what it changes to subjects", r.Method, path)
		}
	}
	p.as("member").do("GET /contracts", "").tag()
}
