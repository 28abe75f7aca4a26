package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/handlers"
)

func (r response) wrongFields() []string {
	var faults []struct{ Field, Message string }
	if err := json.Unmarshal([]byte(r.raw("errors")), &faults); err != nil {
		r.t.Fatalf("no errors in %s", r.Body)
	}
	var fields []string
	for _, f := range faults {
		fields = append(fields, f.Field)
		if f.Message == "" {
			r.t.Errorf("no message for %s", f.Field)
		}
	}
	slices.Sort(fields)
	return fields
}

func TestEachWrongFieldIsNamedAndNothingChanges(t *testing.T) {
	const when = `"start": "2027-03-22T08:00:00Z", "duration": "1h"`
	const what = `"parts": [{"hosts": 1}]`
	p := newPortal(t)
	member := p.as("member")
	for _, c := range []struct{ name, body, fields string }{
		{"no body", ``, ""},
		{"not JSON", `{"duration": `, ""},
		{"two documents", `{` + when + `, ` + what + `} {}`, ""},
		{"an array", `[]`, ""},
		{"null", `null`, ""},
		{"not UTF-8", `{"name": "` + "\xe9" + `", ` + when + `, ` + what + `}`, ""},
		{"deep nesting", strings.Repeat("[", 100_000), ""},
		{"unknown fields", `{` + when + `, "colour": 1, "parts": [{"hosts": 1, "host": 2}]}`, "colour parts[0].host"},
		{"no duration", `{"start": "2027-03-22T08:00:00Z", ` + what + `}`, "duration"},
		{"zero duration", `{"start": "2027-03-22T08:00:00Z", "duration": "0s", ` + what + `}`, "duration"},
		{"zero hosts", `{` + when + `, "parts": [{"hosts": 0}]}`, "parts[0].hosts"},
		{"zero hosts beside a pool", `{` + when + `, "parts": [{"hosts": 0}], "pools": {"solver": 1}}`, "parts[0].hosts"},
		{"2^62 hosts", `{` + when + `, "parts": [{"hosts": 4611686018427387904}]}`, "parts[0].hosts"},
		{"10^30 hosts", `{` + when + `, "parts": [{"hosts": 1e30}]}`, "parts[0].hosts"},
		{"hosts as text", `{` + when + `, "parts": [{"hosts": "4"}]}`, "parts[0].hosts"},
		{"half a host", `{` + when + `, "parts": [{"hosts": 1.5}]}`, "parts[0].hosts"},
		{"more hosts than exist", `{` + when + `, "parts": [{"hosts": 99}]}`, "parts[0].hosts"},
		{"negative pool", `{` + when + `, "pools": {"solver": -1}}`, "pools.solver"},
		{"zero pool", `{` + when + `, "pools": {"solver": 0}}`, "pools.solver"},
		{"2^70 seats", `{` + when + `, "pools": {"solver": 1180591620717411303424}}`, "pools.solver"},
		{"unknown pool", `{` + when + `, "pools": {"laser": 1}}`, "pools.laser"},
		{"unknown site", `{` + when + `, "parts": [{"site": "east", "hosts": 1}]}`, "parts[0].site"},
		{"unknown application", `{` + when + `, ` + what + `, "application": "x"}`, "application"},
		{"NUL", `{"name": "a\u0000", "contract": "\u0000", ` + when + `, ` + what + `}`, "contract name"},
		{"long name", `{"name": "` + strings.Repeat("é", 201) + `", ` + when + `, ` + what + `}`, "name"},
		{"time with no zone", `{"start": "2027-03-22 08:00", "duration": "1h", ` + what + `}`, "start"},
		{"the epoch", `{"start": "1970-01-01T00:00:00Z", "duration": "1h", ` + what + `}`, "start"},
		{"half a window", `{"window": {"earliest": "2027-03-22T08:00:00Z"}, "duration": "1h", ` + what + `}`, "window.latest_end"},
		{"33 parts", `{` + when + `, "parts": [` + strings.Repeat(`{"hosts": 1},`, 32) + `{"hosts": 1}]}`, "parts"},
		{
			"several at once", `{"duration": "2 days", "max_cost": "1,5", "parts": [{"instances": -1, "memory": "16"}]}`,
			"duration max_cost parts[0].instances parts[0].memory",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, route := range []string{"POST /bookings", "POST /offers"} {
				answer := member.do(route, c.body)
				answer.t = t
				if got := strings.Join(answer.is(http.StatusUnprocessableEntity).wrongFields(), " "); got != c.fields {
					t.Errorf("%s names %q, want %q: %s", route, got, c.fields, answer.Body)
				}
			}
		})
	}
	member.do("GET /bookings", "").has("items", "[]")
}

func TestWrongParametersAreNamed(t *testing.T) {
	member := newPortal(t).as("member")
	for query, field := range map[string]string{
		"limit=501": "limit", "limit=0": "limit", "limit=x": "limit", "cursor=%00": "cursor", "state=%ff": "state[0]", "from=today": "from",
	} {
		member.do("GET /bookings?"+query, "").is(http.StatusUnprocessableEntity).has("errors.0.field", `"`+field+`"`)
	}
	path := member.book(hostsAt(8, 1))
	member.do("PATCH "+path, `{"parts": []}`).is(http.StatusUnprocessableEntity).has("errors.0.field", `"parts"`)
	member.do("PATCH "+path, `{"duration": ""}`).is(http.StatusUnprocessableEntity).has("errors.0.field", `"duration"`)
}

func TestJSONIsReadAsPeopleSendIt(t *testing.T) {
	member := newPortal(t).as("member")
	member.do("POST /bookings", hostsAt(0, 1), "Content-Type", "application/x-www-form-urlencoded").is(http.StatusCreated)
	member.do("POST /bookings", "\uFEFF"+hostsAt(2, 1)+"\r\n", "Accept", "text/html").is(http.StatusCreated)
	member.do("POST /bookings", `{"name": null, "window": null, `+hostsAt(4, 1)[1:]).is(http.StatusCreated)
}

func TestEverythingUnderAPIFailsWithAProblem(t *testing.T) {
	member := newPortal(t).as("member")
	for _, path := range []string{"/nothing", "/../v2/me", "/bookings/0", "/bookings/x", "/bookings/99999999999999999999", "/contracts/%00"} {
		member.do("GET "+path, "").is(http.StatusNotFound)
	}
	member.do("DELETE /bookings/x", "").is(http.StatusNotFound)
	if allow := member.do("PUT /bookings", "{}").is(http.StatusMethodNotAllowed).Header().Get("Allow"); !strings.Contains(allow, "POST") {
		t.Errorf("Allow is %q", allow)
	}
	for _, size := range []int{256 << 10, 2 << 20} {
		body := strings.Repeat(" ", size) + "{}"
		member.do("POST /bookings", body).is(http.StatusRequestEntityTooLarge)
		chunked := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/api/v1/bookings", io.MultiReader(strings.NewReader(body)))
		chunked.Header.Set("Authorization", "Bearer "+member.token)
		member.send(chunked).is(http.StatusRequestEntityTooLarge)
	}
}

func TestAFailingDatabaseIsNotBlamedOnTheToken(t *testing.T) {
	p := newPortal(t)
	member := p.as("member")
	if err := p.Store.Close(); err != nil {
		t.Fatal(err)
	}
	if detail := member.do("GET /me", "").is(http.StatusInternalServerError).text("detail"); strings.Contains(detail, "sql") {
		t.Errorf("the caller is shown %q", detail)
	}
}

func TestTooManyRequestsAreToldWhenToRetry(t *testing.T) {
	p := newPortal(t, func(config *handlers.Config) { config.RateLimit = 0.001 })
	member := p.as("member")
	member.do("GET /me", "").is(http.StatusOK)
	if wait := member.do("GET /me", "").is(http.StatusTooManyRequests).Header().Get("Retry-After"); wait != "1000" {
		t.Errorf("Retry-After is %q", wait)
	}
	p.as("lead").do("GET /me", "").is(http.StatusOK)
}
