package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// A route without a row here fails the test. Statuses are those after redirects,
// so 401 is the sign-in page.
func TestEveryResearchRouteAsEveryRole(t *testing.T) {
	roles := [...]string{"", "newcomer", "other", "colleague", "north-operator", "member", "lead", "operator"}
	// The day before is filled by the bookings that each case makes.
	oneAtNorth := strings.Replace(oneAtNorth, "03-02", "03-03", 1)
	signedIn := [...]int{401, 200, 200, 200, 200, 200, 200, 200}
	reading := [...]int{401, 404, 404, 200, 200, 200, 200, 200}
	changing := [...]int{401, 404, 404, 403, 403, 200, 200, 200}
	managing := [...]int{401, 404, 404, 403, 200, 200, 200, 200}
	routes := map[string]struct {
		form string
		want [len(roles)]int
	}{
		"GET /":                       {"", [...]int{200, 200, 200, 200, 200, 200, 200, 200}},
		"GET /book":                   {oneAtNorth, signedIn},
		"POST /book":                  {oneAtNorth, signedIn},
		"GET /bookings":               {"whose=all", signedIn},
		"GET /calendar":               {"", signedIn},
		"POST /bookings":              {oneAtNorth + "&contract=physics-silver", [...]int{401, 403, 403, 200, 403, 200, 200, 403}},
		"GET /session":                {"", signedIn},
		"POST /session":               {"", signedIn},
		"GET /session/estimate":       {"job=none", signedIn},
		"GET /set-ups":                {"", signedIn},
		"POST /set-ups":               {"name=Conda&directory=/data", signedIn},
		"POST /set-ups/:setup/remove": {"", [...]int{401, 404, 404, 404, 404, 404, 404, 404}},
		// This booking is no session. The tests in web/internal/sessions have some.
		"POST /bookings/:id/workers":        {"workers=2", [...]int{401, 404, 404, 403, 403, 422, 422, 422}},
		"POST /bookings/:id/companions":     {"person=1", [...]int{401, 404, 404, 403, 403, 422, 403, 403}},
		"GET /bookings/:id/open/:link":      {"", [...]int{401, 404, 404, 404, 404, 404, 404, 404}},
		"POST /bookings/:id/keep":           {"", [...]int{401, 404, 404, 403, 403, 409, 409, 409}},
		"GET /waiting-list":                 {"", signedIn},
		"POST /waiting-list":                {oneAtNorth + "&contract=physics-silver", [...]int{401, 403, 403, 200, 403, 200, 200, 403}},
		"POST /waiting-list/:wait/book":     {"", [...]int{401, 404, 404, 404, 404, 200, 404, 404}},
		"POST /waiting-list/:wait/withdraw": {"", [...]int{401, 404, 404, 404, 404, 200, 404, 404}},
		"GET /queue":                        {"", signedIn},
		// This booking is not queued. TestQueuePages has one that is.
		"POST /bookings/:id/priority":      {"", [...]int{401, 404, 404, 403, 403, 403, 403, 409}},
		"GET /workflows":                   {"", signedIn},
		"GET /workflows/new":               {"", signedIn},
		"POST /workflows/new":              {oneStep, [...]int{401, 403, 403, 200, 403, 200, 200, 403}},
		"POST /workflows":                  {oneStep, [...]int{401, 403, 403, 200, 403, 200, 200, 403}},
		"GET /workflows/:workflow":         {"", [...]int{401, 404, 404, 200, 404, 200, 200, 200}},
		"GET /workflows/:workflow/cancel":  {"", [...]int{401, 404, 404, 403, 404, 200, 200, 200}},
		"POST /workflows/:workflow/cancel": {"", [...]int{401, 404, 404, 403, 404, 200, 200, 200}},
		"GET /approvals":                   {"", signedIn},
		// This booking needs nobody's approval. TestAPendingBookingIsDecidedByAnAdmin has one that does.
		"POST /bookings/:id/approve": {"", [...]int{401, 404, 404, 403, 403, 403, 403, 403}},
		"POST /bookings/:id/decline": {"", [...]int{401, 404, 404, 403, 403, 403, 403, 403}},
		"GET /bookings/:id":          {"", reading},
		"GET /bookings/:id/news":     {"", reading},
		"GET /bookings/:id/why":      {"", reading},
		"GET /bookings/:id/change":   {"duration=5h", changing},
		"GET /bookings/:id/cancel":   {"", managing},
		"POST /bookings/:id/change":  {"duration=5h", changing},
		"POST /bookings/:id/name":    {"name=Renamed", changing},
		"POST /bookings/:id/freeze":  {"", changing},
		"POST /bookings/:id/cancel":  {"reason=Repairs", managing},

		// It is no block, and needs no check-in.
		"POST /bookings/:id/seat":     {"", [...]int{401, 404, 404, 422, 422, 422, 422, 422}},
		"GET /bookings/:id/program":   {"", [...]int{401, 404, 404, 403, 403, 404, 404, 404}},
		"POST /bookings/:id/program":  {"", [...]int{401, 404, 404, 403, 403, 404, 404, 404}},
		"POST /bookings/:id/check-in": {"", [...]int{401, 404, 404, 403, 409, 409, 403, 409}},
		"POST /bookings/:id/image":    {"image=saved&machine=1", [...]int{401, 404, 404, 403, 403, 422, 403, 403}}, // It has no machines.

		"GET /bookings/:id/sharing":         {"", changing},
		"POST /bookings/:id/sharing":        {"description=Review", changing},
		"POST /bookings/:id/hand-over":      {"to=colleague@example.org", changing},
		"POST /bookings/:id/hand-over/drop": {"", [...]int{401, 404, 404, 403, 403, 409, 409, 409}}, // It is offered to nobody.
		// The lead has nothing to hand over. TestARemovedMembersBookingsAreOffered has someone who has.
		"GET /communities/:name/members/:person/hand-over":  {"", [...]int{401, 403, 403, 403, 403, 403, 200, 200}},
		"POST /communities/:name/members/:person/hand-over": {"", [...]int{401, 403, 403, 403, 403, 403, 422, 422}},
	}
	p := newResearchPortal(t, strings.Replace(schedulertest.Federation, "[member@example.org]", "[member@example.org, colleague@example.org]", 1))
	p.as("member").Send(http.MethodPost, "/workflows", oneStep).Expect(http.StatusOK, "Booked 1 booking")
	for _, route := range p.server.Routes() {
		name := route.Method + " " + route.Path
		c, listed := routes[name]
		if !listed {
			if name != "GET /static/*" && name != "GET /favicon.ico" && name != "GET /sign-in" {
				t.Errorf("%s has no expected answers", name)
			}
			continue
		}
		delete(routes, name)
		p.as("member").Send(http.MethodPost, "/waiting-list", oneAtNorth).Expect(http.StatusOK, "You are on the list")
		waits, err := p.Waitlist().Waits(t.Context(), p.Actor("member@example.org"))
		if err != nil {
			t.Fatal(err)
		}
		for i, role := range roles {
			booked := p.book("member", "what=hosts/north&take=instances&earliest=2027-03-02T10:00&latest_end=2027-03-09T10:00&name=Secret")
			before := p.shownOn(booked)
			page := p.as(role).Send(route.Method, strings.NewReplacer(":id", before.ID.String(), ":workflow", "1", ":wait", waits[0].ID.String(), ":name", "physics", ":person", p.Actor("lead@example.org").ID.String()).Replace(route.Path)+"?"+c.form, "")
			if page.Status != c.want[i] {
				t.Errorf("%s as %q: %d, want %d", name, role, page.Status, c.want[i])
			}
			if reading[i] != http.StatusOK {
				page.Lacks("Secret", "member@example.org", "physics")
			}
			changed := p.shownOn(booked).Sequence != before.Sequence
			if want := route.Method == http.MethodPost && strings.Contains(name, ":id") && c.want[i] == http.StatusOK; changed != want {
				t.Errorf("%s as %q: changed the booking: %t, want %t", name, role, changed, want)
			}
		}
	}
	for name := range routes {
		t.Errorf("%s is not a route", name)
	}
}
