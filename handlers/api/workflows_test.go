package api_test

import (
	"fmt"
	"net/http"
	"testing"
)

func sweepBy(deadline string) string {
	return `{"name": "Scan", "window": {"earliest": "2027-03-22T08:00:00Z", "latest_end": "2027-03-22T` + deadline + `:00Z"}, "bookings": [
		{"name": "merge", "after": ["run"], "duration": "30m", "parts": [{"site": "south", "hosts": 1}]},
		{"name": "run", "runs": 6, "duration": "1h", "parts": [{"site": "south", "hosts": 1}]}]}`
}

func TestASweepIsOfferedBookedReadAndCancelled(t *testing.T) {
	member := newPortal(t).as("member")
	member.do("POST /workflows", sweepBy("10:00")).is(http.StatusConflict).has("alternatives.0.end", `"2027-03-22T10:30:00Z"`)
	member.do("POST /workflows/offers", sweepBy("10:30")).is(http.StatusOK).has("cost", `"104"`).has("bookings.0.runs.0.start", `"2027-03-22T10:00:00Z"`)
	made := member.do("POST /workflows", sweepBy("10:30")).is(http.StatusCreated).has("states", `{"confirmed":7}`).has("cost", `"104"`)
	member.do("GET /bookings/"+made.text("bookings.0.runs.0.id"), "").has("workflow", made.raw("id")).has("after.5", made.raw("bookings.1.runs.5.id"))
	member.do("GET /workflows", "").has("items.0.name", `"Scan"`).has("items.0.over", "false").has("next", `""`)
	member.do("DELETE /workflows/"+made.text("id"), "").has("states", `{"cancelled":7}`).has("over", "true").has("cost", `"0"`)
}

func TestAWorkflowsFaultsNameTheirBooking(t *testing.T) {
	member := newPortal(t).as("member")
	member.do("POST /workflows", `{"queued": true, "bookings": [{"name": "a", "duration": "1h"}, {"name": "b", "duration": "soon"}]}`).
		is(http.StatusUnprocessableEntity).has("errors.0.field", `"bookings[1].duration"`)
	member.do("POST /workflows", `{"queued": true, "bookings": [{"name": "a", "start": "2027-03-22T08:00:00Z"}]}`).
		is(http.StatusUnprocessableEntity).has("errors.0.field", `"bookings[0].start"`)
}

func TestAnOfferFollowsTheBookingThatItDependsOn(t *testing.T) {
	member := newPortal(t).as("member")
	first := member.do("POST /bookings", hostsAt(8, 1)).is(http.StatusCreated)
	request := fmt.Sprintf(`{"after_any": [%s], "duration": "1h", "parts": [{"hosts": 1}]}`, first.raw("id"))
	offers := member.do("POST /offers", request).is(http.StatusOK).has("offers.0.start", first.raw("end"))
	member.do("GET "+member.book(offers.raw("offers.0.request")), "").has("after_any.0", first.raw("id"))
	member.do("POST /offers", `{"after": ["first"], "duration": "1h"}`).is(http.StatusUnprocessableEntity).has("errors.0.field", `"after"`)
}
