package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
)

func TestEveryRouteAnswersEveryRole(t *testing.T) {
	roles := []string{"", "newcomer", "other", "member", "colleague", "lead", "north-operator", "operator"}
	anyone := []int{401, 200, 200, 200, 200, 200, 200, 200}
	readers := []int{401, 404, 404, 200, 200, 200, 200, 200}
	managers := []int{401, 404, 404, 403, 403, 200, 403, 200}
	changers := []int{401, 404, 404, 200, 403, 200, 403, 200}
	// The booking runs nothing, and its site keeps no files. The tests in web/internal/sessions have some.
	owned, nobody := []int{401, 404, 404, 409, 403, 403, 403, 403}, []int{401, 403, 403, 403, 403, 403, 403, 403}
	const request = `{"community": "physics", "start": "2027-03-22T08:00:00Z", "duration": "1h", "parts": [{"site": "north", "instances": 1}]}`
	const flow = `{"community": "physics", "window": {"earliest": "2027-03-23T08:00:00Z", "latest_end": "2027-03-24T08:00:00Z"},
		"bookings": [{"name": "a", "duration": "1h", "parts": [{"site": "north", "instances": 1}]}]}`
	const closing = `{"site": "north", "hosts": "g1", "start": "2027-04-01T08:00:00Z", "end": "2027-04-01T09:00:00Z", "reason": "Firmware"}`
	const outage = `{"site": "north", "hosts": "g2", "start": "2027-02-01T08:00:00Z", "end": "WHEN", "reason": "No power"}`
	insiders, admins := []int{401, 403, 403, 200, 200, 200, 403, 200}, []int{401, 403, 403, 403, 403, 200, 403, 200}
	operators, outOfTurn := []int{401, 403, 403, 403, 403, 403, 200, 200}, []int{401, 404, 404, 403, 403, 409, 404, 409}
	routes := map[string]struct {
		body     string
		statuses []int
	}{
		"POST /offers":                                  {request, []int{401, 403, 403, 200, 200, 200, 403, 403}},
		"POST /bookings":                                {request, []int{401, 403, 403, 201, 201, 201, 403, 403}},
		"GET /bookings":                                 {"", anyone},
		"GET /bookings/:id":                             {"", readers},
		"GET /bookings/:id/events":                      {"", readers},
		"GET /bookings/:id/processes":                   {"", readers},
		"PATCH /bookings/:id":                           {`{"name": "Renamed"}`, changers},
		"PATCH /bookings/:id/sharing":                   {`{"description": "Review"}`, changers},
		"PUT /bookings/:id/owner":                       {`{"to": "colleague@example.org"}`, changers},
		"DELETE /bookings/:id/hand-over":                {"", []int{401, 404, 404, 409, 403, 409, 403, 409}}, // It is offered to nobody.
		"DELETE /bookings/:id":                          {"", []int{401, 404, 404, 200, 403, 200, 422, 200}}, // A site's operator must say why.
		"GET /bookings/:id/seats":                       {"", readers},
		"PUT /bookings/:id/program":                     {"{}", []int{401, 404, 404, 409, 403, 409, 403, 409}},                 // It is no block.
		"POST /bookings/:id/check-in":                   {"", []int{401, 404, 404, 409, 403, 403, 409, 409}},                   // It needs none.
		"POST /bookings/:id/image":                      {`{"image": "saved"}`, []int{401, 404, 404, 409, 403, 403, 403, 403}}, // It has no machines.
		"GET /fetches":                                  {"", anyone},
		"GET /fetches/:id":                              {"", []int{401, 404, 404, 404, 404, 404, 404, 404}},
		"DELETE /fetches/:id":                           {"", []int{401, 404, 404, 404, 404, 404, 404, 404}},
		"GET /pools/:name/trained":                      {"", []int{401, 403, 403, 403, 403, 403, 403, 200}}, // It is south's.
		"PUT /pools/:name/trained/:email":               {"", []int{401, 403, 403, 403, 403, 403, 403, 200}},
		"DELETE /pools/:name/trained/:email":            {"", []int{401, 403, 403, 403, 403, 403, 403, 204}},
		"PUT /bookings/:id/workers":                     {`{"total": 2}`, []int{401, 404, 404, 409, 403, 409, 403, 409}}, // It is no session.
		"POST /bookings/:id/links/:name":                {"", []int{401, 404, 404, 404, 404, 404, 404, 404}},
		"GET /bookings/:id/log":                         {"", owned},
		"GET /bookings/:id/files":                       {"", owned},
		"GET /bookings/:id/files/":                      {"", owned},
		"GET /bookings/:id/files/:path":                 {"", owned},
		"PUT /bookings/:id/files/:path":                 {"", owned},
		"DELETE /bookings/:id/files/:path":              {"", owned},
		"GET /sites/:site/files":                        {"", nobody},
		"GET /sites/:site/files/":                       {"", nobody},
		"GET /sites/:site/files/:path":                  {"", nobody},
		"PUT /sites/:site/files/:path":                  {"", nobody},
		"DELETE /sites/:site/files/:path":               {"", nobody},
		"POST /workflows/offers":                        {flow, []int{401, 403, 403, 200, 200, 200, 403, 403}},
		"POST /workflows":                               {flow, []int{401, 403, 403, 201, 201, 201, 403, 403}},
		"GET /workflows":                                {"", anyone},
		"GET /workflows/:id":                            {"", []int{401, 404, 404, 200, 200, 200, 404, 200}},
		"DELETE /workflows/:id":                         {"", []int{401, 404, 404, 200, 403, 200, 404, 200}},
		"POST /waiting-list":                            {`{"request": ` + request + `}`, []int{401, 403, 403, 201, 201, 201, 403, 403}},
		"GET /waiting-list":                             {"", anyone},
		"GET /waiting-list/:id":                         {"", []int{401, 404, 404, 200, 404, 404, 404, 404}},
		"POST /waiting-list/:id/booking":                {"", []int{401, 404, 404, 201, 404, 404, 404, 404}},
		"DELETE /waiting-list/:id":                      {"", []int{401, 404, 404, 200, 404, 404, 404, 404}},
		"GET /contracts":                                {"", anyone},
		"GET /contracts/:name":                          {"", []int{401, 404, 404, 200, 200, 200, 404, 200}},
		"GET /sites":                                    {"", anyone},
		"GET /pools":                                    {"", anyone},
		"POST /maintenance":                             {closing, []int{401, 403, 403, 403, 403, 403, 201, 201}},
		"GET /maintenance/:id":                          {"", anyone},
		"DELETE /maintenance/:id":                       {"", []int{401, 403, 403, 403, 403, 403, 204, 204}},
		"GET /images":                                   {"", anyone},
		"GET /images/:name":                             {"", []int{401, 404, 404, 200, 200, 200, 404, 200}},
		"PUT /images/:name":                             {string(diskstest.QCOW2("put")), []int{401, 422, 422, 403, 403, 201, 422, 200}},
		"POST /images/:name":                            {string(diskstest.QCOW2("posted")), []int{401, 422, 422, 403, 403, 201, 422, 200}},
		"GET /datasets":                                 {"", anyone},
		"POST /datasets":                                {`{"name": "NEW", "size": "1GB", "site": "north", "path": "/data/new"}`, []int{401, 403, 403, 403, 403, 403, 201, 201}},
		"GET /datasets/:name":                           {"", readers},
		"PUT /datasets/:name":                           {`{"size": "2GB", "owner": "physics"}`, managers},
		"DELETE /datasets/:name":                        {"", managers},
		"PUT /datasets/:name/replicas/:site":            {`{"path": "/data/other"}`, []int{401, 404, 404, 403, 403, 403, 200, 200}},
		"DELETE /datasets/:name/replicas/:site":         {"", []int{401, 404, 404, 403, 403, 200, 200, 200}},
		"GET /communities":                              {"", anyone},
		"GET /communities/:name/members":                {"", insiders},
		"GET /communities/:name/members/:email":         {"", insiders},
		"PUT /communities/:name/members/:email":         {`{"role": "member"}`, admins},
		"PUT /communities/:name/members/:email/end":     {`{"ends": null}`, admins},
		"DELETE /communities/:name/members/:email":      {"", []int{401, 403, 403, 403, 403, 409, 403, 409}}, // The file names them.
		"GET /communities/:name/quotas":                 {"", admins},
		"GET /communities/:name/quotas/:who":            {"", admins},
		"PUT /communities/:name/quotas/:who":            {`{"open": 100000}`, admins},
		"DELETE /communities/:name/quotas/:who":         {"", []int{401, 403, 403, 403, 403, 204, 403, 204}},
		"POST /communities/:name/caps":                  {`{"members": ["member@example.org"], "credits": null}`, admins},
		"GET /communities/:name/joining":                {"", admins},
		"POST /communities/:name/links":                 {`{"expires": "2027-04-01T00:00:00Z", "most": 5}`, []int{401, 403, 403, 403, 403, 201, 403, 201}},
		"DELETE /communities/:name/links/:id":           {"", []int{401, 403, 403, 403, 403, 204, 403, 204}},
		"POST /communities/:name/requests/:id":          {`{"accept": true}`, []int{401, 403, 403, 403, 403, 409, 403, 409}}, // Nobody has asked.
		"GET /contracts/:name/users":                    {"", []int{401, 404, 404, 403, 403, 200, 404, 200}},
		"PUT /contracts/:name/users":                    {`{"restricted": false}`, []int{401, 404, 404, 403, 403, 200, 404, 200}},
		"PUT /contracts/:name/frozen/:image":            {"", []int{401, 404, 404, 403, 403, 204, 404, 204}},
		"DELETE /contracts/:name/frozen/:image":         {"", []int{401, 404, 404, 403, 403, 204, 404, 204}},
		"DELETE /images/:name/versions/:number":         {"", []int{401, 404, 404, 403, 403, 404, 404, 404}},
		"GET /communities/:name/usage":                  {"", admins},
		"GET /approvals":                                {"", anyone},
		"POST /bookings/:id/approval":                   {`{"approve": true}`, []int{401, 404, 404, 403, 403, 403, 403, 403}}, // It needs none.
		"GET /contracts/:name/statements/:month":        {"", []int{401, 404, 404, 200, 200, 200, 404, 200}},
		"GET /bills/:month":                             {"", []int{401, 403, 403, 403, 403, 403, 403, 200}},
		"GET /proposals":                                {"", anyone},
		"POST /proposals":                               {`{"name": "NEW", "community": "physics", "terms": {"tier": "gold"}}`, []int{401, 403, 403, 403, 403, 201, 403, 201}},
		"GET /contracts/:name/versions":                 {"", []int{401, 404, 404, 200, 200, 200, 404, 200}},
		"POST /contracts/:name/versions":                {`{"after": 9, "terms": {"tier": "gold"}}`, outOfTurn},
		"POST /contracts/:name/versions/:number/answer": {`{"accept": true}`, outOfTurn},
		"PUT /contracts/:name/standing":                 {`{"standing": "in-force"}`, []int{401, 404, 404, 403, 403, 403, 404, 409}}, // It is not suspended.
		"PUT /contracts/:name/default":                  {"", []int{401, 404, 404, 403, 403, 200, 404, 200}},
		"GET /maintenance":                              {"", anyone},
		"PUT /maintenance/:id":                          {closing, operators},
		"GET /outages":                                  {"", anyone},
		"POST /outages":                                 {outage, []int{401, 403, 403, 403, 403, 403, 201, 201}},
		"GET /outages/:id":                              {"", anyone},
		"PUT /outages/:id":                              {outage, operators},
		"DELETE /outages/:id":                           {"", operators},
		"GET /capacity":                                 {"", anyone},
		"GET /audit":                                    {"", []int{401, 403, 403, 403, 403, 200, 200, 200}},
		"GET /applications":                             {"", anyone},
		"GET /me":                                       {"", anyone},
		"GET /openapi.json":                             {"", []int{200, 200, 200, 200, 200, 200, 200, 200}},
	}
	p := newPortal(t)
	if _, err := p.access.Invite(t.Context(), models.System(), "physics", "colleague@example.org", models.RoleMember); err != nil {
		t.Fatal(err)
	}
	// Someone who is an admin of physics and a member of biology has the two narrow kinds of token.
	must.Get(p.access.Invite(t.Context(), models.System(), "physics", "both@example.org", models.RoleAdmin))
	must.Get(p.access.Invite(t.Context(), models.System(), "biology", "both@example.org", models.RoleMember))
	clients := append(wire.Each(roles, func(role *string) client { return p.as(*role) }), p.scoped("both", false, "biology"), p.scoped("both", true, ""))
	roles = append(roles, "kept-to-biology", "read-only")
	// No two outages may be the same.
	ends := p.Calendar.Now()
	unique := func(body string) string {
		ends--
		return strings.ReplaceAll(body, "WHEN", ends.String())
	}
	p.AddImage("physics-silver", diskstest.QCOW2("first"), "community: physics")
	owner, description := p.as("member"), p.as("").do("GET /openapi.json", "").is(http.StatusOK)
	for _, r := range p.server.Routes() {
		path, ours := strings.CutPrefix(r.Path, "/api/v1")
		if !ours {
			continue
		}
		expected, listed := routes[r.Method+" "+path]
		if !listed {
			t.Errorf("%s %s has no expected answers", r.Method, path)
		}
		delete(routes, r.Method+" "+path)
		described := regexp.MustCompile(`:(\w+)`).ReplaceAllString(strings.TrimSuffix(path, "/"), "{$1}") + "." + strings.ToLower(r.Method)
		if path != "/openapi.json" {
			description.has("paths."+described+".responses.default.content.application/problem+json.schema", `{"$ref":"#/components/schemas/Problem"}`)
		}
		for i, status := range withNarrowTokens(r.Method, path, expected.statuses) {
			route := r.Method + " " + strings.NewReplacer("/bookings/:id", owner.book(strings.Replace(request, "03-22", fmt.Sprintf("04-%02d", 2+i), 1)), "/pools/:name", "/pools/wind-tunnel",
				"/communities/:name", physics, ":who", "default", ":month", "2027-03", ":number", "9", "/capacity", "/capacity?from=2027-03-22T07:00:00Z&until=2027-03-22T12:00:00Z",
				":email", "member@example.org", ":image", "physics-silver", ":name", "physics-silver", ":site", "north").Replace(path)
			if strings.Contains(route, "/workflows/:id") {
				route = strings.Replace(route, ":id", owner.do("POST /workflows", flow).text("id"), 1)
			}
			if strings.Contains(route, "/waiting-list/:id") {
				route = strings.Replace(route, ":id", owner.do("POST /waiting-list", `{"request": `+request+`}`).text("id"), 1)
			}
			if strings.Contains(route, "/maintenance/:id") {
				route = strings.Replace(route, ":id", p.as("operator").do("POST /maintenance", closing).text("id"), 1)
			}
			if strings.Contains(route, "/outages/:id") {
				route = strings.Replace(route, ":id", p.as("operator").do("POST /outages", unique(outage)).text("id"), 1)
			}
			if strings.HasPrefix(path, "/datasets") {
				p.Overwrite(`{sites: [{name: north, operators: north-operator@example.org, data: {roots: /data}}], datasets: [{name: physics-silver, size: 1GB, owner: physics,
					replicas: [{site: north, path: /data/run}, {site: south, path: /data/run}]}]}`)
			}
			if got := clients[i].do(route, strings.ReplaceAll(unique(expected.body), "NEW", "by-"+roles[i])); got.Code != status {
				t.Errorf("%s as %q: %d, want %d: %s", route, roles[i], got.Code, status, got.Body)
			} else {
				got.is(status)
			}
		}
	}
	if len(routes) > 0 {
		t.Errorf("not served: %v", routes)
	}
}

func TestOnlyALiveBearerTokenOpensTheAPI(t *testing.T) {
	p := newPortal(t)
	member, stranger := p.as("member"), p.as("")
	login, err := p.access.SignIn(t.Context(), models.Identity{Issuer: "https://login.example.org", Subject: "1", VerifiedEmail: "member@example.org"})
	if err != nil {
		t.Fatal(err)
	}
	stranger.do("GET /me", "", "Authorization", "bearer  "+member.token).is(http.StatusOK)
	for _, header := range [][]string{
		{"Cookie", "berth-login=" + login.Secret},
		{"Authorization", "Bearer " + login.Secret},
		{"Authorization", "Bearer"},
		{"Authorization", "Bearer \xff"},
		{"Authorization", "Basic " + member.token},
	} {
		answer := stranger.do("POST /bookings", "not even JSON", header...).is(http.StatusUnauthorized)
		if !strings.HasPrefix(answer.Header().Get("WWW-Authenticate"), "Bearer") {
			t.Errorf("%q gets no challenge", header)
		}
	}
	p.Clock.Advance(90 * 24 * time.Hour)
	member.do("GET /me", "").is(http.StatusUnauthorized)
}

// withNarrowTokens adds what two more are answered. One that is kept to another community is an outsider's.
// A read-only one is an admin's where nothing changes and nothing of their own is opened.
func withNarrowTokens(method, path string, statuses []int) []int {
	const other, lead = 2, 5
	if statuses == nil {
		return nil
	}
	reading := http.StatusForbidden
	if method == http.MethodGet && !strings.Contains(path, "/files") && !strings.HasSuffix(path, "/log") || strings.HasSuffix(path, "/offers") {
		reading = statuses[lead]
	}
	return append(slices.Clone(statuses), statuses[other], reading)
}
